import { Injectable } from '@nestjs/common';
import { type EntityManager, LessThan } from 'typeorm';
import type { Calendar } from '#core';
import { Sql, insertIfAbsent } from '#sql';
import type { BillingTerms } from '../../campaign/index.js';
import { FleetClock } from '../../events/index.js';
import { type Reconciliation, ReconciliationRow } from '../books/book-rows.js';
import { Bookkeeper } from '../books/bookkeeper.js';
import { BudgetReader } from '../books/budget-reader.js';
import { firstUntoldDay, isClosedThrough, lastEndedDay, newReconciliation } from '../books/closing.js';
import { lastFinalDay, lockLedger, raiseLastFinalDay } from '../books/ledger-counters.js';

/** Twelve hours behind UTC: the last zone in which a day ends. */
const LAST_ZONE: Calendar = { timeZone: 'Etc/GMT+12' };

/** The days that a statement asks about: those up to `to`, of one campaign or else of all. */
interface Period {
  readonly to: string;
  readonly campaignId?: string | undefined;
}

/** Decides whether a statement is final. Before it says so, it records that, and the days never change afterwards. */
@Injectable()
export class Finality {
  constructor(
    private readonly books: Bookkeeper,
    private readonly budgets: BudgetReader,
    private readonly fleetClock: FleetClock,
    private readonly sql: Sql,
  ) {}

  async isFinal(period: Period, campaigns: readonly BillingTerms[]): Promise<boolean> {
    const { to, campaignId } = period;
    const pending = await this.sql.run((db) => notYetFinal(db, period, campaigns));
    if (pending.length === 0 && (campaignId !== undefined || (await this.sql.run(lastFinalDay)) >= to))
      return true;
    // A campaign that is yet to be made may have any zone.
    const calendars =
      campaignId === undefined ? [LAST_ZONE, ...campaigns.filter(({ carriedDay }) => carriedDay)] : campaigns;
    if (calendars.some((calendar) => lastEndedDay(calendar, this.fleetClock.now()) < to)) return false;
    if (!pending.every((reconciliation) => isClosedThrough(reconciliation, to))) return false;

    const budgets = await this.budgets.read(pending.map((reconciliation) => reconciliation.campaignId));
    if (budgets.size < pending.length) return false;
    return this.sql.transaction(async (db) => {
      await lockLedger(db);
      const current = await notYetFinal(db, period, campaigns);
      const untold = current.flatMap((reconciliation) => {
        const budget = budgets.get(reconciliation.campaignId);
        // Without a budget, the campaign was made just now.
        const day = budget && firstUntoldDay(reconciliation, budget, to);
        return day === undefined ? [] : [{ campaignId: reconciliation.campaignId, day }];
      });
      await this.books.openDays(db, untold);
      if (untold.length > 0 || !current.every((reconciliation) => isClosedThrough(reconciliation, to)))
        return false;
      await recordFinal(db, period);
      return true;
    });
  }
}

/** The campaigns that no statement has called final up to `to`. */
async function notYetFinal(
  db: EntityManager,
  { to, campaignId }: Period,
  campaigns: readonly BillingTerms[],
): Promise<Reconciliation[]> {
  const stored = await db.findBy(ReconciliationRow, campaignId === undefined ? {} : { campaignId });
  const known = new Set(stored.map((reconciliation) => reconciliation.campaignId));
  const finalForAll = await lastFinalDay(db);
  const unknown = campaigns
    .filter(({ id }) => !known.has(id))
    .map(({ id }) => newReconciliation(id, finalForAll));
  return [...stored, ...unknown].filter(({ finalThrough }) => finalThrough < to);
}

async function recordFinal(db: EntityManager, { to, campaignId }: Period): Promise<void> {
  if (campaignId === undefined) await raiseLastFinalDay(db, to);
  else await insertIfAbsent(db, ReconciliationRow, [newReconciliation(campaignId, await lastFinalDay(db))]);
  const scope = campaignId === undefined ? {} : { campaignId };
  await db.update(ReconciliationRow, { ...scope, closedThrough: LessThan(to) }, { closedThrough: to });
  await db.update(ReconciliationRow, { ...scope, finalThrough: LessThan(to) }, { finalThrough: to });
}
