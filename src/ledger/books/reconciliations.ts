import { Injectable } from '@nestjs/common';
import { type EntityManager, IsNull, MoreThan, Not } from 'typeorm';
import { type Micros, localDay, maxMicros, startOfDate } from '#core';
import type { Lease } from '#runtime';
import { Sql, upsertAll } from '#sql';
import type { Campaign } from '../../campaign/index.js';
import { hasBeenRead, takeMark } from '../../events/index.js';
import { LEDGER_CONSUMER } from '../charges/charge.js';
import { adjustAdvertisers } from './advertiser-ledger.js';
import { type BookingTime, DayRow, type Reconciliation, ReconciliationRow, WriterRow } from './book-rows.js';
import { Bookkeeper, newWriter } from './bookkeeper.js';
import type { BudgetFigures } from './budget-reader.js';
import {
  type Closing,
  type ClosingFacts,
  agreedDaysOf,
  decideClosing,
  isIdle,
  spentThrough,
} from './closing.js';
import { cursorPosition } from './cursors.js';
import { takeDue } from './due-budgets.js';
import { settlementOf } from './entries.js';
import { lockLedger } from './ledger-counters.js';

/** What a budget counts for a journal that has gone silent and holds no lease. */
export interface WrittenOff extends BookingTime {
  readonly writer: string;
  readonly micros: Micros;
}

/** The ledger's side of comparing each campaign with its budget, and of closing the days on which they agree. */
@Injectable()
export class Reconciliations {
  constructor(
    private readonly books: Bookkeeper,
    private readonly sql: Sql,
  ) {}

  /** The campaigns that have money under way. */
  async openCampaignIds(): Promise<string[]> {
    const open = await this.sql.run((db) =>
      db.find(ReconciliationRow, { select: { campaignId: true }, where: { reconcileAt: Not(IsNull()) } }),
    );
    return open.map(({ campaignId }) => campaignId);
  }

  takeDue(lease: Lease, count: number, nowMs: number): Promise<Reconciliation[]> {
    return takeDue(this.sql, lease, ReconciliationRow, { count, nowMs });
  }

  /** Sets when a campaign is next due, or lets it go idle. It does neither if money has moved since it was taken. */
  release(
    lease: Lease,
    taken: Reconciliation,
    budget: BudgetFigures,
    { dueAt, mayIdle }: { dueAt: number; mayIdle: boolean },
  ): Promise<void> {
    const { campaignId } = taken;
    return lease.commit(async (db) => {
      await lockLedger(db);
      const current = await db.findOneByOrFail(ReconciliationRow, { campaignId });
      if (current.reconcileAt !== taken.reconcileAt) return;
      const next =
        mayIdle && isIdle(current, await db.findBy(DayRow, { campaignId }), budget)
          ? { reconcileAt: null, agreedDays: agreedDaysOf(budget, current.closedThrough) }
          : { reconcileAt: dueAt };
      await db.update(ReconciliationRow, { campaignId }, next);
    });
  }

  async isMarkPassed({ campaignId, awaited }: Reconciliation): Promise<boolean> {
    return (
      awaited !== null && this.sql.run((db) => hasBeenRead(db, awaited.mark, LEDGER_CONSUMER, campaignId))
    );
  }

  /** The sum of each journal's charges. */
  async acceptedByWriter(campaignId: string): Promise<Map<string, Micros>> {
    const rows = await this.sql.run((db) => db.findBy(WriterRow, { budgetId: campaignId }));
    return new Map(rows.map(({ writer, accepted }) => [writer, accepted]));
  }

  /** Books what the budget counts for these journals beyond their charges, and takes back what it no longer does. */
  settle(campaignId: string, budgetVersion: number, writtenOff: readonly WrittenOff[]): Promise<void> {
    return this.sql.transaction(async (db) => {
      await lockLedger(db);
      // Another caller may have booked a later version of the budget already.
      if (await db.existsBy(ReconciliationRow, { campaignId, budgetVersion: MoreThan(budgetVersion) }))
        return;
      const rows = new Map<string, Readonly<WriterRow>>(
        (await db.findBy(WriterRow, { budgetId: campaignId })).map((row) => [row.writer, row]),
      );
      for (const { writer } of writtenOff)
        if (!rows.has(writer)) rows.set(writer, newWriter(campaignId, writer));
      for (const row of rows.values()) {
        const counted = writtenOff.find(({ writer }) => writer === row.writer);
        const on = row.settledOn ?? (counted && { day: counted.day, at: counted.at });
        if (on === undefined) continue;
        const settled = counted === undefined ? 0n : maxMicros(0n, counted.micros - row.accepted);
        if (settled !== row.settled) {
          const entry = settlementOf(campaignId, settled - row.settled, on);
          await this.books.bookEntries(db, [entry]);
          await adjustAdvertisers(db, [entry]);
        }
        await upsertAll(db, WriterRow, [{ ...row, settled, settledOn: counted === undefined ? null : on }]);
      }
      await db.update(ReconciliationRow, { campaignId }, { budgetVersion });
    });
  }

  /** Closes the days up to `through`, if they are ready. */
  close(
    lease: Lease,
    campaign: Campaign,
    taken: Reconciliation,
    { budget, through, isMarkPassed }: Pick<ClosingFacts, 'budget' | 'through' | 'isMarkPassed'>,
  ): Promise<Closing> {
    const { id: campaignId } = campaign;
    return lease.commit(async (db) => {
      await lockLedger(db);
      const reconciliation = await db.findOneByOrFail(ReconciliationRow, { campaignId });
      const closing = decideClosing({
        reconciliation,
        lines: await db.findBy(DayRow, { campaignId }),
        budget,
        through,
        searchedThrough: await cursorPosition(db, 'repeats'),
        // If money has moved since the campaign was taken, the budget's figures may be out of date.
        isMarkPassed: isMarkPassed && reconciliation.reconcileAt === taken.reconcileAt,
      });
      if (closing.outcome === 'needs_mark') {
        const awaited = { mark: await takeMark(db), through, spent: String(spentThrough(budget, through)) };
        await db.update(ReconciliationRow, { campaignId }, { awaited });
      }
      if (closing.outcome === 'close' && reconciliation.closedThrough < through)
        await this.closeDays(db, campaign, reconciliation, { budget, through }, closing.settle);
      return closing;
    });
  }

  private async closeDays(
    db: EntityManager,
    campaign: Campaign,
    { campaignId, closedThrough, unexplained }: Reconciliation,
    { budget, through }: Pick<ClosingFacts, 'budget' | 'through'>,
    settle: Micros,
  ): Promise<void> {
    // What a campaign spent before there was a ledger, and retention has deleted since, is booked on its first day.
    const at = Math.min(
      closedThrough === '' ? campaign.createdAt : Infinity,
      startOfDate(through, campaign.timeZone),
    );
    if (settle !== 0n)
      await this.books.bookEntries(db, [
        settlementOf(campaignId, settle, { at, day: localDay(at, campaign.timeZone).date }),
      ]);
    await db.update(
      ReconciliationRow,
      { campaignId },
      {
        closedThrough: through,
        agreedDays: agreedDaysOf(budget, through),
        unexplained: unexplained + settle,
        awaited: null,
      },
    );
  }
}
