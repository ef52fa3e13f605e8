import { z } from 'zod';
import { shownEventSchema } from '../fields/index.js';

export const ACTIVITY_TYPES = [
  'click',
  'conversion',
  'refund',
  'claim',
  'redemption',
  'redemption_reversed',
] as const;

export const activityEventSchema = shownEventSchema
  .extend({ type: z.enum(ACTIVITY_TYPES), userId: z.string() })
  .meta({ id: 'ActivityEvent' });
export type ActivityEvent = z.infer<typeof activityEventSchema> & { readonly campaignId?: string };
