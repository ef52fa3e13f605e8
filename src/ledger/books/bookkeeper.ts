import { Injectable } from '@nestjs/common';
import { type EntityManager, In } from 'typeorm';
import { type Micros, chunk } from '#core';
import { ROWS_PER_STATEMENT, findAllIn, upsertAll } from '#sql';
import { advertiserIdsOf, findCampaign } from '../../campaign/index.js';
import { adjustAdvertisers } from './advertiser-ledger.js';
import { advertiserBudgetId } from './budget-id.js';
import { reconcileBy } from './due-budgets.js';
import { type OpenDay, lastFinalDay, lockLedger, reserveEntryNumbers } from './ledger-counters.js';
import { DayRow, EntryRow, type Reconciliation, ReconciliationRow, WriterRow } from './book-rows.js';
import { bookingDay, lastEndedDay, newReconciliation, reopened } from './closing.js';
import { type NewEntry, isCredit } from './entries.js';

/** The charges of one campaign, day and journal in one batch. */
export interface ChargeSum extends OpenDay {
  readonly writer: string;
  /** The advertiser whose budget also paid for them. */
  readonly advertiserId: string | null;
  readonly accepted: Micros;
  /** `accepted`, less the repeats that came already credited. */
  readonly charged: Micros;
  /** How many `charged` sums. */
  readonly charges: number;
}

interface Posting extends OpenDay {
  readonly column: 'charged' | 'reversed' | 'settled';
  readonly micros: Micros;
  readonly charges: number;
}

/** Adds to the ledger, in the caller's transaction, so that a total never differs from what it sums. */
@Injectable()
export class Bookkeeper {
  /** Notes that these days have money under way, so that no statement calls them final before they are closed again. */
  async openDays(db: EntityManager, days: readonly OpenDay[]): Promise<Map<string, Reconciliation>> {
    await lockLedger(db);
    const byCampaign = Map.groupBy(days, ({ campaignId }) => campaignId);
    const stored = await findAllIn(db, ReconciliationRow, 'campaignId', [...byCampaign.keys()]);
    const reconciliations = new Map<string, Reconciliation>(stored.map((row) => [row.campaignId, row]));
    const changed: Reconciliation[] = [];
    for (const [campaignId, open] of byCampaign) {
      const before = reconciliations.get(campaignId) ?? (await firstReconciliation(db, campaignId));
      const after = reopened(before, open.map(({ day }) => day).sort()[0] ?? '');
      if (after === undefined) continue;
      changed.push(after);
      reconciliations.set(campaignId, after);
    }
    await upsertAll(db, ReconciliationRow, changed);
    return reconciliations;
  }

  async bookCharges(db: EntityManager, sums: readonly ChargeSum[], batch: number): Promise<void> {
    const postings = sums.map((sum): Posting => ({ ...sum, column: 'charged', micros: sum.charged }));
    await this.post(db, postings, batch);
    await adjustAdvertisers(
      db,
      postings.filter((_, index) => sums[index]?.advertiserId === null),
    );
    const additions = sums.flatMap(({ campaignId, advertiserId, writer, accepted }) =>
      [campaignId, ...(advertiserId === null ? [] : [advertiserBudgetId(advertiserId)])].map((budgetId) => ({
        budgetId,
        writer,
        accepted,
      })),
    );
    const stored = await findAllIn(
      db,
      WriterRow,
      'budgetId',
      additions.map(({ budgetId }) => budgetId),
      { writer: In([...new Set(sums.map(({ writer }) => writer))]) },
    );
    const keyOf = ({ budgetId, writer }: Pick<WriterRow, 'budgetId' | 'writer'>): string =>
      `${budgetId}/${writer}`;
    const before = new Map(stored.map((row) => [keyOf(row), row]));
    const changed = new Map<string, WriterRow>();
    for (const sum of additions) {
      const row: Readonly<WriterRow> =
        changed.get(keyOf(sum)) ?? before.get(keyOf(sum)) ?? newWriter(sum.budgetId, sum.writer);
      changed.set(keyOf(sum), { ...row, accepted: row.accepted + sum.accepted });
    }
    await upsertAll(db, WriterRow, [...changed.values()]);
    // A settlement was booked in place of these charges, and reconciling takes it back.
    const settled = [...changed.values()].filter(({ settledOn }) => settledOn !== null);
    await reconcileBy(
      db,
      settled.map(({ budgetId }) => budgetId),
      0,
    );
  }

  async bookEntries(db: EntityManager, entries: readonly NewEntry[]): Promise<void> {
    if (entries.length === 0) return;
    const first = await reserveEntryNumbers(db, entries.length);
    const rows = entries.map((entry, index) => ({ ...entry, number: first + index }));
    for (const some of chunk(rows, ROWS_PER_STATEMENT)) await db.insert(EntryRow, some);
    await this.post(db, entries.map(postingOf), 0);
    const lastCredits = new Map(rows.filter(isCredit).map(({ campaignId, number }) => [campaignId, number]));
    for (const [campaignId, lastCredit] of lastCredits)
      await db.update(ReconciliationRow, { campaignId }, { lastCredit });
  }

  /** Adds to the daily totals. A final day never changes, so what comes late goes to the first day that is not final. */
  private async post(db: EntityManager, postings: readonly Posting[], batch: number): Promise<void> {
    const reconciliations = await this.openDays(db, postings);
    const placed = postings.map((posting) => {
      const day = bookingDay(reconciliations.get(posting.campaignId) as Reconciliation, posting.day);
      return { ...posting, isLate: day !== posting.day, day };
    });
    const keyOf = ({ campaignId, day }: OpenDay): string => `${campaignId}/${day}`;
    const stored = await findAllIn(db, DayRow, 'campaignId', [...reconciliations.keys()], {
      day: In([...new Set(placed.map(({ day }) => day))]),
    });
    const before = new Map(stored.map((line) => [keyOf(line), line]));
    const opened = placed
      .filter((posting) => !before.has(keyOf(posting)))
      .map(({ campaignId }) => campaignId);
    const advertiserIds = await advertiserIdsOf(db, opened);
    const changed = new Map<string, DayRow>();
    for (const { campaignId, day, column, micros, charges, isLate } of placed) {
      const key = keyOf({ campaignId, day });
      const line = changed.get(key) ??
        before.get(key) ?? {
          campaignId,
          day,
          advertiserId: advertiserIds.get(campaignId) ?? null,
          charged: 0n,
          reversed: 0n,
          settled: 0n,
          late: 0n,
          lastBatch: 0,
          charges: 0,
          isCounted: true,
        };
      line[column] += micros;
      line.charges += charges;
      if (isLate && column !== 'reversed') line.late += micros;
      line.lastBatch = Math.max(line.lastBatch, batch);
      changed.set(key, line);
    }
    await upsertAll(db, DayRow, [...changed.values()]);
  }
}

/** The days before a campaign was made have no money to wait for. */
async function firstReconciliation(db: EntityManager, campaignId: string): Promise<Reconciliation> {
  const first = newReconciliation(campaignId, await lastFinalDay(db));
  const campaign = await findCampaign(db, campaignId);
  const dayBefore = campaign === undefined ? '' : lastEndedDay(campaign, campaign.createdAt);
  return dayBefore > first.closedThrough ? { ...first, closedThrough: dayBefore } : first;
}

export function newWriter(budgetId: string, writer: string): WriterRow {
  return { budgetId, writer, accepted: 0n, settled: 0n, settledOn: null };
}

function postingOf({ kind, campaignId, day, micros }: NewEntry): Posting {
  if (kind === 'reversal') return { campaignId, day, column: 'reversed', micros: -micros, charges: 0 };
  if (kind === 'repeat') return { campaignId, day, column: 'charged', micros, charges: -1 };
  return { campaignId, day, column: 'settled', micros, charges: 0 };
}
