import { marshall } from '@aws-sdk/util-dynamodb';
import { Injectable } from '@nestjs/common';
import type { Item } from '#aws';
import { DynamoBudgetStore } from '../../budget/index.js';

/** Format 3 added the last three, and format 2 the others. Release 0.1.0 also left out a cap that was not set. */
const BUDGET_DEFAULTS = marshall({
  capsVersion: 0,
  total: null,
  daily: null,
  pacedUntil: null,
  smallestSpend: null,
  unlogged: [],
  staleThrough: 0,
  adjustment: 0,
  adjustedIn: 0,
});
/** Format 2 added `capsVersion`, and format 3 the others. Every earlier lease was taken with `disk`. */
const HOLDING_DEFAULTS = marshall({ capsVersion: 0, durability: 'disk', sent: 0 });

/** Brings a budget's item of format 1 or 2 to the current one. */
export function upgradeBudgetItem(item: Item): Item {
  const holdings = Object.entries(item.entries?.M ?? {}).map(
    ([writer, { M: holding }]) => [writer, { M: { ...HOLDING_DEFAULTS, ...holding } }] as const,
  );
  const smallestSpend = item.smallestSpend?.M;
  return {
    ...BUDGET_DEFAULTS,
    ...item,
    ...(smallestSpend && { smallestSpend: { M: { later: { NULL: true }, ...smallestSpend } } }),
    entries: { M: Object.fromEntries(holdings) },
  };
}

/** Budgets need no job: each is upgraded when it is read, and stored in the current format when it is next written. */
@Injectable()
export class BudgetItemUpgrader {
  constructor(budgets: DynamoBudgetStore) {
    budgets.upgradeItem = upgradeBudgetItem;
  }
}
