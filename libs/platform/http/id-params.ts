import { Param } from '@nestjs/common';
import { campaignIdParamSchema, idParamSchema } from '#core';

/** The `:id` of a route, where it names a campaign. */
export function CampaignId(): ParameterDecorator {
  return Param('id', { schema: campaignIdParamSchema });
}

export function UserId(): ParameterDecorator {
  return Param('userId', { schema: idParamSchema });
}
