import { z } from 'zod';
import { formatInstant, idParamSchema, instantTextSchema } from '#core';
import { timelineQuery } from '#http';
import { CHANGE_ACTIONS, type ChangeRow } from './change-row.js';

export const changeListSchema = timelineQuery(z.tuple([z.int(), z.int()]), {
  campaignId: idParamSchema.optional().meta({ example: 'spring-sale' }),
  segmentId: idParamSchema.optional(),
  advertiserId: idParamSchema
    .optional()
    .meta({ description: 'The changes to it, its campaigns and their caps.' }),
  actor: idParamSchema.optional().meta({ description: "A key's user, or a member's address." }),
});
export type ChangeListQuery = z.infer<typeof changeListSchema>;

export const changedFieldsSchema = z
  .unknown()
  .meta({ type: 'object', additionalProperties: true, nullable: true });

export const changeSchema = z
  .object({
    id: z.string(),
    at: instantTextSchema,
    actor: z.string(),
    action: z.enum(CHANGE_ACTIONS),
    campaignId: z.string().optional(),
    segmentId: z.string().optional(),
    advertiserId: z.string().optional(),
    before: changedFieldsSchema,
    after: changedFieldsSchema,
  })
  .meta({
    id: 'Change',
    description: '`before` and `after` hold the fields that changed. Null where the thing did not exist.',
  });
export type ChangeAnswer = z.infer<typeof changeSchema>;

export function presentChange({
  id,
  at,
  actor,
  action,
  campaignId,
  segmentId,
  advertiserId,
  before,
  after,
}: ChangeRow): ChangeAnswer {
  return {
    id,
    at: formatInstant(at),
    actor,
    action,
    campaignId: campaignId ?? undefined,
    segmentId: segmentId ?? undefined,
    advertiserId: advertiserId ?? undefined,
    before,
    after,
  };
}
