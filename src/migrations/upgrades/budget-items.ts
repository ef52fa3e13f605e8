import { marshall } from '@aws-sdk/util-dynamodb';
import { Injectable } from '@nestjs/common';
import { BulkWriter, type Item } from '#aws';
import { BUDGET_TABLE, DynamoBudgetStore } from '../../budget/index.js';
import { PendingUpgrades } from './pending-upgrades.js';
import { TableScanner } from './table-scanner.js';
import type { Upgrade, UpgradeJob } from './upgrade.js';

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

/** Rewrites the budgets of releases 0.1.0 and 0.2.0. Until it has ended, each is converted as it is read. */
@Injectable()
export class BudgetItemsUpgrade implements Upgrade {
  readonly name = 'budget-items';

  constructor(
    private readonly budgets: DynamoBudgetStore,
    private readonly scanner: TableScanner,
    private readonly writer: BulkWriter,
    pending: PendingUpgrades,
  ) {
    if (pending.has(this.name)) budgets.upgradeItem = upgradeBudgetItem;
  }

  /** It writes as any instance does, so it can lose no report and no lease. */
  async run(job: UpgradeJob): Promise<boolean> {
    for await (const { items } of this.scanner.pages([BUDGET_TABLE], job))
      await this.writer.writeEach(items.filter(isOld), job.signal, ({ campaignId }) =>
        this.budgets.update(campaignId?.S ?? '', (budget) => budget),
      );
    return true;
  }
}

/** The table's mark and the instances' heartbeats, which are no budgets, have no `entries`. */
function isOld({ entries, format }: Item): boolean {
  return entries !== undefined && Number(format?.N ?? 1) <= 2;
}
