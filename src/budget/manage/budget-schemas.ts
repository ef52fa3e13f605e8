import { z } from 'zod';
import {
  type Calendar,
  calendarDay,
  formatInstant,
  formatMoney,
  instantTextSchema,
  maxMicros,
  moneySchema,
  moneyTextSchema,
} from '#core';
import { type Budget, isSilent, leasesOf, selfSettling } from '../lease/budget.js';

const pacingSchema = z.enum(['asap', 'even']).meta({
  description:
    "`even` releases the daily cap over the day's live hours, or else the total over the campaign's life.",
});

export const capChangesSchema = z
  .strictObject({ total: moneySchema.nullable(), daily: moneySchema.nullable(), pacing: pacingSchema })
  .partial()
  .meta({ example: { total: '1500', daily: '100' } });
export type CapChanges = z.infer<typeof capChangesSchema>;

export const advertiserCapChangesSchema = z
  .strictObject({ total: moneySchema.nullable() })
  .partial()
  .meta({ example: { total: '20000' } });
export type AdvertiserCapChanges = z.infer<typeof advertiserCapChangesSchema>;

export const settlementSchema = z
  .strictObject({
    action: z.enum(['charge', 'release']),
    unconfirmed: moneySchema
      .optional()
      .meta({ description: 'The amount that was read. If it is another by now, nothing is settled.' }),
  })
  .meta({ example: { action: 'charge' } });
export type Settlement = z.infer<typeof settlementSchema>;

export const budgetSchema = z
  .object({
    total: moneyTextSchema.nullable(),
    daily: moneyTextSchema.nullable(),
    pacing: pacingSchema,
    spent: moneyTextSchema,
    spentToday: moneyTextSchema,
    remaining: moneyTextSchema
      .nullable()
      .meta({ description: '`total − spent − unconfirmed`, never below 0.' }),
    leased: moneyTextSchema.meta({
      description: 'Held by running instances, which may have spent some of it.',
    }),
    unconfirmed: moneyTextSchema.meta({ description: 'Leased to instances that have gone silent.' }),
    selfSettling: moneyTextSchema.optional().meta({
      description:
        'The part of `unconfirmed` that will be settled without a person. Left out if there is none.',
    }),
    asOf: instantTextSchema.meta({
      description: 'Running instances have reported all spend up to this time.',
    }),
  })
  .meta({ id: 'Budget' });
export type BudgetAnswer = z.infer<typeof budgetSchema>;

export function presentBudget(budget: Budget, calendar: Calendar, nowMs: number): BudgetAnswer {
  const { total, daily, pacing } = budget;
  const { leased, unconfirmed } = leasesOf(budget, nowMs);
  const settling = selfSettling(budget, nowMs);
  // A credit can arrive before the report of the spend that it gives back.
  const spent = maxMicros(0n, budget.spent);
  const reports = Object.values(budget.holdings).filter((holding) => !isSilent(holding, nowMs));
  return {
    total: total === null ? null : formatMoney(total),
    daily: daily === null ? null : formatMoney(daily),
    pacing,
    spent: formatMoney(spent),
    spentToday: formatMoney(maxMicros(0n, budget.spentByDay[calendarDay(calendar, nowMs).date] ?? 0n)),
    remaining: total === null ? null : formatMoney(maxMicros(0n, total - spent - unconfirmed)),
    leased: formatMoney(leased),
    unconfirmed: formatMoney(unconfirmed),
    ...(settling > 0n && { selfSettling: formatMoney(settling) }),
    asOf: formatInstant(Math.min(nowMs, ...reports.map(({ reportedAt }) => reportedAt))),
  };
}
