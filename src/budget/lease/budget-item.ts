import { marshall } from '@aws-sdk/util-dynamodb';
import { z } from 'zod';
import { type Item, bigintAttribute, decodeItem } from '#aws';
import { UNAVAILABLE } from '#core';
import type { Budget } from './budget.js';

/** The item is rewritten whole, so a release that did not know a field would erase it. Raise this with each new one. */
const FORMAT = 3;

const holdingSchema = z.object({
  reported: bigintAttribute,
  reportedAt: z.int(),
  lease: bigintAttribute,
  day: z.string(),
  silentAt: z.int(),
  charged: bigintAttribute,
  capsVersion: z.int(),
  durability: z.enum(['queue', 'disk']),
  sent: bigintAttribute,
});

/** Money is stored in micros, and the holdings under the name `entries`. */
const itemSchema = z.object({
  version: z.int(),
  capsVersion: z.int(),
  total: bigintAttribute.nullable(),
  daily: bigintAttribute.nullable(),
  pacing: z.enum(['asap', 'even']),
  pacedUntil: z.int().nullable(),
  smallestSpend: z
    .object({
      micros: bigintAttribute,
      at: z.int(),
      refused: z.boolean(),
      later: z.object({ micros: bigintAttribute, lastAt: z.int() }).nullable(),
    })
    .nullable(),
  unlogged: z.array(
    z.object({
      id: z.string(),
      at: z.int(),
      actor: z.string(),
      action: z.enum(['budget.change', 'budget.settle']),
      before: z.looseObject({}),
      after: z.looseObject({}),
    }),
  ),
  spent: bigintAttribute,
  spentByDay: z.record(z.string(), bigintAttribute),
  creditedThrough: z.int(),
  staleThrough: z.int(),
  adjustment: bigintAttribute,
  adjustedIn: z.int(),
  entries: z.record(z.string(), holdingSchema),
});

/** Brings an item of an earlier format to the current one. */
export type ItemUpgrade = (item: Item) => Item;

export function isNewerBudgetItem(item: Item): boolean {
  return Number(item.format?.N) > FORMAT;
}

export function toBudgetItem(budgetId: string, { holdings, ...budget }: Budget): Item {
  return marshall({ campaignId: budgetId, format: FORMAT, ...budget, entries: holdings });
}

export function fromBudgetItem(item: Item, upgrade: ItemUpgrade): Budget {
  if (isNewerBudgetItem(item))
    throw UNAVAILABLE.because('A newer release has written this budget. Ask an instance that runs it.');
  const current = Number(item.format?.N) === FORMAT ? item : upgrade(item);
  const { entries: holdings, ...budget } = decodeItem(current, itemSchema);
  return { ...budget, holdings };
}
