import type { EntityManager } from 'typeorm';
import { DAY_MS, MINUTE_MS, addDays, localDay } from '#core';
import {
  type Migration,
  addColumn,
  changeRows,
  createTable,
  dropColumn,
  integer,
  json,
  nullable,
  primary,
  step,
  text,
} from './steps.js';

export const WATERMARK: readonly Migration[] = [
  createTable(1798761716001, 'event_senders', {
    id: primary(text(36)),
    heartbeats: integer,
    arrived: json,
    passedMark: integer,
    pending: json,
    journal: nullable(text(32)),
    clockMs: nullable(integer),
    revision: integer,
  }),
  createTable(1798761716002, 'passed_marks', { mark: primary(integer), version: integer }),
  // The queue may hold messages without numbers. A silent sender holds the watermark until it has no backlog.
  changeRows(
    1798761716003,
    'expect_earlier_messages',
    'DELETE FROM event_senders',
    `INSERT INTO event_senders (id, heartbeats, arrived, passedMark, pending, revision)
     SELECT 'earlier-release', 0, '[]', 0, '[]', 0 FROM (SELECT 1) AS one
     WHERE EXISTS (SELECT 1 FROM campaigns) OR EXISTS (SELECT 1 FROM journals) OR EXISTS (SELECT 1 FROM event_files)`,
  ),
  dropColumn(1798761716004, 'ledger_cursors', 'fromMs'),
  dropColumn(1798761716005, 'ledger_cursors', 'restMs'),
  dropColumn(1798761716006, 'ledger_accounts', 'differsSince'),
  addColumn(1798761716007, 'ledger_accounts', 'awaited', nullable(json)),
  addColumn(1798761716008, 'ledger_accounts', 'agreedDays', nullable(json)),
  addColumn(1798761716009, 'ledger_accounts', 'finalThrough', { ...text(10), default: "''" }),
  step(1798761716010, 'record_final_days', ({ manager }) => manager.transaction(recordFinalDays)),
];

/**
 * Version 0.2.0 kept one day for all campaigns: the latest that any statement may have called final. Each campaign now
 * gets its own, which is no later than its last ended day, and is compared with its budget once more.
 */
async function recordFinalDays(db: EntityManager): Promise<void> {
  const lastEnded = (timeZone: string): string =>
    addDays(localDay(Date.now() - 5 * MINUTE_MS, timeZone).date, -1);
  const [counter] = await db.query<{ value: string }[]>(
    "SELECT value FROM counters WHERE name = 'ledger-final-day'",
  );
  const lastAsked = localDay(Number(counter?.value ?? 0) * DAY_MS, 'UTC').date;
  await db.query(
    `INSERT INTO ledger_accounts (campaignId, closedThrough, budgetVersion, lastCredit, unexplained)
     SELECT id, '1970-01-01', 0, 0, '0' FROM campaigns WHERE id NOT IN (SELECT campaignId FROM ledger_accounts)`,
  );
  for (const { timeZone } of await db.query<{ timeZone: string }[]>(
    'SELECT DISTINCT timeZone FROM campaigns',
  )) {
    const day = lastAsked < lastEnded(timeZone) ? lastAsked : lastEnded(timeZone);
    const inZone = "finalThrough = '' AND campaignId IN (SELECT id FROM campaigns WHERE timeZone = ?)";
    await db.query(
      `UPDATE ledger_accounts SET closedThrough = ? WHERE reconcileAt IS NULL AND closedThrough < ? AND ${inZone}`,
      [day, day, timeZone],
    );
    await db.query(
      `UPDATE ledger_accounts SET finalThrough = CASE WHEN closedThrough < ? THEN closedThrough ELSE ? END WHERE ${inZone}`,
      [day, day, timeZone],
    );
  }
  await db.query('UPDATE ledger_accounts SET reconcileAt = 0');
  const endedEverywhere = Date.parse(lastEnded('Etc/GMT+12')) / DAY_MS;
  await db.query("UPDATE counters SET value = ? WHERE name = 'ledger-final-day' AND value > ?", [
    endedEverywhere,
    endedEverywhere,
  ]);
}
