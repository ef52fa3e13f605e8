import { z } from 'zod';
import { dateSchema, idParamSchema, moneyTextSchema } from '#core';
import { campaignIdSchema } from '../../campaign/index.js';

export const statementQuerySchema = z
  .strictObject({
    from: dateSchema
      .optional()
      .meta({ description: 'The first day, such as 2027-03-01. Without it, the first of all.' }),
    to: dateSchema.optional().meta({ description: 'The last day, included. Without it, the last of all.' }),
    campaignId: campaignIdSchema.optional(),
    advertiserId: idParamSchema.optional().meta({ example: 'acme' }),
  })
  .refine(({ from = '', to = '9' }) => from <= to, { path: ['to'], error: 'must not be before from' });
export type StatementQuery = z.infer<typeof statementQuerySchema>;

const SUMS = {
  charged: moneyTextSchema.meta({ description: 'Each id counts once.' }),
  reversed: moneyTextSchema,
  settled: moneyTextSchema.meta({
    description: 'Counted for lost data folders, beyond the charges that are known.',
  }),
  net: moneyTextSchema.meta({ description: '`charged − reversed + settled`.' }),
  charges: z.int().nullable().meta({
    description:
      'How many spends `charged` sums. Null just after an upgrade, until the earlier ones are counted.',
  }),
};
export type StatementSums = z.infer<z.ZodObject<typeof SUMS>>;

export const statementLineSchema = z
  .object({
    day: dateSchema.meta({ description: "The campaign's local day." }),
    campaignId: z.string(),
    advertiserId: z.string().nullable(),
    ...SUMS,
    campaignName: z.string().meta({ description: 'Its name today.' }),
  })
  .meta({ id: 'StatementLine' });
export type StatementLine = z.infer<typeof statementLineSchema>;

const advertiserSumsSchema = z
  .object({ advertiserId: z.string(), name: z.string(), ...SUMS })
  .meta({ id: 'AdvertiserSums' });
export type AdvertiserSums = z.infer<typeof advertiserSumsSchema>;

export const statementSchema = z
  .object({
    lines: z.array(statementLineSchema),
    advertisers: z
      .array(advertiserSumsSchema)
      .meta({ description: 'The sums of each one that has lines, by id.' }),
    net: moneyTextSchema,
    currency: z.string().nullable().meta({ description: 'As `GET /v1/currency` has it.', example: 'USD' }),
    final: z.boolean().meta({ description: 'No amount can change any more.' }),
  })
  .meta({ id: 'Statement' });
