import { Injectable } from '@nestjs/common';
import { type EntityManager, IsNull, LessThanOrEqual, MoreThan, Not } from 'typeorm';
import { DAY_MS, MINUTE_MS, type Micros, localDay, maxMicros, startOfDate } from '#core';
import type { Lease } from '#runtime';
import { Sql, hasRow, upsertAll } from '#sql';
import { type Campaign, findCampaign } from '../../campaign/index.js';
import { hasBeenRead, takeMark } from '../../events/index.js';
import { LEDGER_CONSUMER } from '../charges/charge.js';
import {
  type BookingTime,
  DayRow,
  NO_ADVERTISER,
  type Reconciliation,
  ReconciliationRow,
  WriterRow,
} from './book-rows.js';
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
import { settlementOf } from './entries.js';
import { lockLedger } from './ledger-counters.js';

/** A campaign whose reconciling fails is due again after this long, so that it does not crowd out the others. */
const RETRY_MS = MINUTE_MS;
/** Every campaign is due by the end of its day. A time that is further off was set by a clock that ran ahead. */
const MAX_WAIT_MS = 1.1 * DAY_MS;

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

  isAnyDue(nowMs: number): Promise<boolean> {
    const due = 'ledger_accounts WHERE reconcileAt <= ? OR reconcileAt > ?';
    return this.sql.run((db) => hasRow(db, due, [nowMs, nowMs + MAX_WAIT_MS]));
  }

  async takeDue(lease: Lease, count: number, nowMs: number): Promise<Reconciliation[]> {
    const where = [{ reconcileAt: LessThanOrEqual(nowMs) }, { reconcileAt: MoreThan(nowMs + MAX_WAIT_MS) }];
    const due = await this.sql.run((db) =>
      db.find(ReconciliationRow, { where, order: { reconcileAt: 'ASC' }, take: count }),
    );
    const [campaignIds, reconcileAt] = [due.map(({ campaignId }) => campaignId), nowMs + RETRY_MS];
    if (due.length > 0)
      await lease.commit((db) => db.update(ReconciliationRow, campaignIds, { reconcileAt }));
    return due.map((reconciliation: Reconciliation) => ({ ...reconciliation, reconcileAt }));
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
    const rows = await this.sql.run((db) => db.findBy(WriterRow, { campaignId }));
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
        (await db.findBy(WriterRow, { campaignId })).map((row) => [row.writer, row]),
      );
      for (const { writer } of writtenOff)
        if (!rows.has(writer)) rows.set(writer, newWriter(campaignId, writer));
      for (const row of rows.values()) {
        const counted = writtenOff.find(({ writer }) => writer === row.writer);
        const on = row.settledOn ?? (counted && { day: counted.day, at: counted.at });
        if (on === undefined) continue;
        const settled = counted === undefined ? 0n : maxMicros(0n, counted.micros - row.accepted);
        if (settled !== row.settled)
          await this.books.bookEntries(db, [settlementOf(campaignId, settled - row.settled, on)]);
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
    // A closed day keeps its advertiser, and the caller's copy of the campaign may be from before an edit.
    const { advertiserId } = (await findCampaign(db, campaignId)) ?? campaign;
    await db.update(
      DayRow,
      { campaignId, day: LessThanOrEqual(through), advertiserId: IsNull() },
      { advertiserId: advertiserId ?? NO_ADVERTISER },
    );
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
