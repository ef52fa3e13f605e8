import { z } from 'zod';
import { dateSchema, idSchema, moneyTextSchema } from '#core';
import { campaignIdSchema } from '../../campaign/index.js';

export const statementQuerySchema = z
  .strictObject({
    from: dateSchema
      .optional()
      .meta({ description: 'The first day, such as 2027-03-01. Without it, the first of all.' }),
    to: dateSchema.optional().meta({ description: 'The last day, included. Without it, the last of all.' }),
    campaignId: campaignIdSchema.optional(),
    advertiserId: idSchema.optional().meta({ example: 'acme' }),
  })
  .refine(({ from = '', to = '9' }) => from <= to, { path: ['to'], error: 'must not be before from' });
export type StatementQuery = z.infer<typeof statementQuerySchema>;

export const statementLineSchema = z
  .object({
    day: dateSchema.meta({ description: "The campaign's local day." }),
    campaignId: z.string(),
    advertiserId: z.string().nullable(),
    charged: moneyTextSchema.meta({ description: 'Each id counts once.' }),
    reversed: moneyTextSchema,
    settled: moneyTextSchema.meta({
      description: 'Counted for lost data folders, beyond the charges that are known.',
    }),
    net: moneyTextSchema.meta({ description: '`charged − reversed + settled`.' }),
  })
  .meta({ id: 'StatementLine' });
export type StatementLine = z.infer<typeof statementLineSchema>;

export const statementSchema = z
  .object({
    lines: z.array(statementLineSchema),
    net: moneyTextSchema,
    final: z.boolean().meta({ description: 'No line can change any more.' }),
  })
  .meta({ id: 'Statement' });
