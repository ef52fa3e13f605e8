import { Param } from '@nestjs/common';
import { slugParamSchema, slugSchema } from '#core';

export const campaignIdSchema = slugSchema;

/** The `:id` of a route, where it names a campaign. */
export function CampaignId(): ParameterDecorator {
  return Param('id', { schema: slugParamSchema });
}
