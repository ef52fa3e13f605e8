import { Param } from '@nestjs/common';
import { z } from 'zod';
import { textOrDigits } from '#core';

const CAMPAIGN_ID = /^[A-Za-z0-9_-]{1,64}$/;
const RULE = 'must be 1 to 64 letters, digits, "_" or "-"';
const META = { example: 'spring-sale' };

export const campaignIdSchema = textOrDigits((text) => CAMPAIGN_ID.test(text), RULE).meta(META);

export const idParamSchema = z.string().regex(CAMPAIGN_ID, RULE).meta(META);

/** The `:id` of a route, where it names a campaign. */
export function CampaignId(): ParameterDecorator {
  return Param('id', { schema: idParamSchema });
}
