import { Injectable } from '@nestjs/common';
import { IsNull, LessThanOrEqual, MoreThan, Not } from 'typeorm';
import { Clock, MINUTE_MS, type Micros, localDay, maxMicros, startOfDate } from '#core';
import { Sql, upsertAll } from '#sql';
import { type Campaign, findCampaign } from '../../campaign/index.js';
import { unreadFiles } from '../../events/index.js';
import { lockLedger } from './ledger-counters.js';
import { ReconciliationRow, type BookingTime, DayRow, NO_ADVERTISER, WriterRow } from './book-rows.js';
import { Bookkeeper, newWriter } from './bookkeeper.js';
import { type BudgetFigures, CLOSING_DELAY_MS, type Closing, decideClosing } from './closing.js';
import { cursorPosition } from './cursors.js';
import { settlementOf } from './entries.js';

/** If the worker that took an reconciliation dies, another takes it after this long. */
const RECONCILE_LEASE_MS = MINUTE_MS;

/** What a budget counts for a journal that has gone silent and holds no lease. */
export interface WrittenOff extends BookingTime {
  readonly writer: string;
  readonly micros: Micros;
}

export type Reconciliation = Readonly<ReconciliationRow>;

/** The ledger's side of keeping each campaign's reconciliation in agreement with its budget. */
@Injectable()
export class Reconciliations {
  constructor(
    private readonly books: Bookkeeper,
    private readonly sql: Sql,
    private readonly clock: Clock,
  ) {}

  async openCampaignIds(): Promise<string[]> {
    const open = await this.sql.run((db) =>
      db.find(ReconciliationRow, { select: { campaignId: true }, where: { reconcileAt: Not(IsNull()) } }),
    );
    return open.map(({ campaignId }) => campaignId);
  }

  /** Takes the reconciliations that are due. None are while the ledger is far behind, when every budget would seem to differ. */
  takeDue(count: number): Promise<Reconciliation[]> {
    const now = this.clock.now();
    const where = { reconcileAt: LessThanOrEqual(now) };
    return this.sql.run(async (db) => {
      const due = await db.find(ReconciliationRow, { where, order: { reconcileAt: 'ASC' }, take: count });
      if (
        due.length === 0 ||
        (await unreadFiles(db, 'ledger')
          .andWhere('u.failures = 0 AND f.firstAt < :at', { at: now - CLOSING_DELAY_MS })
          .getExists())
      )
        return [];
      const reconcileAt = now + RECONCILE_LEASE_MS;
      await db.update(
        ReconciliationRow,
        due.map(({ campaignId }) => campaignId),
        { reconcileAt },
      );
      return due.map((reconciliation: Reconciliation) => ({ ...reconciliation, reconcileAt }));
    });
  }

  /**
   * Sets when a taken reconciliation is next due, unless something has brought that forward since. With a `dueAt` of null it
   * is left alone from now on, or reconciled at `dayEndsAt` if it has open lines.
   */
  release(
    { campaignId, reconcileAt }: Reconciliation,
    dueAt: number | null,
    dayEndsAt: number,
  ): Promise<void> {
    return this.sql.transaction(async (db) => {
      await lockLedger(db);
      const { closedThrough } = await db.findOneByOrFail(ReconciliationRow, { campaignId });
      const isOpen =
        dueAt !== null || (await db.existsBy(DayRow, { campaignId, day: MoreThan(closedThrough) }));
      await db.update(
        ReconciliationRow,
        { campaignId, reconcileAt: reconcileAt ?? IsNull() },
        { reconcileAt: isOpen ? Math.min(dueAt ?? Infinity, dayEndsAt) : null },
      );
    });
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

  /** Closes the days up to `budget.through`, if they are ready. */
  close(campaign: Campaign, budget: BudgetFigures): Promise<Closing> {
    const { id: campaignId } = campaign;
    const { through } = budget;
    const now = this.clock.now();
    return this.sql.transaction(async (db) => {
      await lockLedger(db);
      const reconciliation = await db.findOneByOrFail(ReconciliationRow, { campaignId });
      if (reconciliation.closedThrough >= through) return { outcome: 'close', settle: 0n };
      const lines = await db.findBy(DayRow, { campaignId });
      const closing = decideClosing(reconciliation, lines, budget, await cursorPosition(db, 'repeats'), now);
      if (closing.outcome === 'differs')
        await db.update(
          ReconciliationRow,
          { campaignId },
          { differsSince: reconciliation.differsSince ?? now },
        );
      if (closing.outcome !== 'close') return closing;
      // What a campaign spent before the ledger, and retention has deleted since, is its opening balance.
      const at = Math.min(
        reconciliation.closedThrough === '' ? campaign.createdAt : Infinity,
        startOfDate(through, campaign.timeZone),
      );
      if (closing.settle !== 0n)
        await this.books.bookEntries(db, [
          settlementOf(campaignId, closing.settle, { at, day: localDay(at, campaign.timeZone).date }),
        ]);
      // A closed day's advertiser never changes, and the caller's copy of the campaign may be from before an edit.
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
          unexplained: reconciliation.unexplained + closing.settle,
          differsSince: null,
        },
      );
      return closing;
    });
  }
}
