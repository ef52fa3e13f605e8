import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import type { Micros } from '#core';
import type { Lease } from '#runtime';
import { Sql, upsertAll } from '#sql';
import { advertiserIdsOf } from '../../campaign/index.js';
import { type AdvertiserReconciliation, AdvertiserReconciliationRow, WriterRow } from './book-rows.js';
import { advertiserBudgetId } from './budget-id.js';
import { newAdvertiserReconciliation, takeDue } from './due-budgets.js';
import { lockLedger } from './ledger-counters.js';

/** What the ledger had for one advertiser at one moment. */
export interface AdvertiserBooks extends Pick<AdvertiserReconciliation, 'adjustment' | 'revision'> {
  /** By journal, the charges that the advertiser's budget paid for. */
  readonly accepted: ReadonlyMap<string, Micros>;
  /** By journal, what its campaigns' settlements have added. It is part of `adjustment`. */
  readonly settled: ReadonlyMap<string, Micros>;
}

/** Notes money of campaigns that their advertisers' budgets have not counted. The caller must hold the ledger's lock. */
export async function adjustAdvertisers(
  db: EntityManager,
  amounts: readonly { readonly campaignId: string; readonly micros: Micros }[],
): Promise<void> {
  const advertiserIds = await advertiserIdsOf(
    db,
    amounts.map(({ campaignId }) => campaignId),
  );
  for (const [advertiserId, own] of Map.groupBy(amounts, ({ campaignId }) => advertiserIds.get(campaignId))) {
    if (advertiserId === undefined) continue;
    const before = await findReconciliation(db, advertiserId);
    const adjustment = own.reduce((sum, { micros }) => sum + micros, before.adjustment);
    await upsertAll(db, AdvertiserReconciliationRow, [
      { advertiserId, adjustment, revision: before.revision + 1, reconcileAt: 0 },
    ]);
  }
}

/** The ledger's side of keeping each advertiser's budget on the statement's sum. */
@Injectable()
export class AdvertiserLedger {
  constructor(private readonly sql: Sql) {}

  read(advertiserId: string): Promise<AdvertiserBooks> {
    return this.sql.transaction(
      async (db) => {
        await lockLedger(db);
        const { adjustment, revision } = await findReconciliation(db, advertiserId);
        const own = await db.findBy(WriterRow, { budgetId: advertiserBudgetId(advertiserId) });
        const settlements = await db
          .createQueryBuilder(WriterRow, 'w')
          .where(
            "w.budgetId IN (SELECT id FROM campaigns WHERE advertiserId = :advertiserId) AND w.settled <> '0'",
            { advertiserId },
          )
          .getMany();
        const settled = new Map<string, Micros>();
        for (const row of settlements) settled.set(row.writer, (settled.get(row.writer) ?? 0n) + row.settled);
        return {
          adjustment,
          revision,
          accepted: new Map(own.map((row) => [row.writer, row.accepted])),
          settled,
        };
      },
      { synced: false },
    );
  }

  takeDue(lease: Lease, count: number, nowMs: number): Promise<AdvertiserReconciliation[]> {
    return takeDue(this.sql, lease, AdvertiserReconciliationRow, { count, nowMs });
  }

  /** Sets when an advertiser is next due, or with null lets it go idle. It does neither if money has moved since it was taken. */
  async release(lease: Lease, taken: AdvertiserReconciliation, dueAt: number | null): Promise<void> {
    const where = { advertiserId: taken.advertiserId, reconcileAt: taken.reconcileAt ?? 0 };
    await lease.commit((db) => db.update(AdvertiserReconciliationRow, where, { reconcileAt: dueAt }));
  }
}

async function findReconciliation(
  db: EntityManager,
  advertiserId: string,
): Promise<AdvertiserReconciliation> {
  const row = await db.findOneBy(AdvertiserReconciliationRow, { advertiserId });
  return row ?? newAdvertiserReconciliation(advertiserId);
}
