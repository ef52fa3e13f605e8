import { existsSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import Database from 'better-sqlite3';
import { toBody } from '#aws';

/** The script that takes a spend journal from each format to the next. */
const UPGRADES: Readonly<Record<number, string>> = {
  1: `
    ALTER TABLE journal ADD COLUMN generation INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE spends ADD COLUMN delayMs INTEGER;
    ALTER TABLE spends ADD COLUMN dimensions TEXT;`,
  // json_patch leaves out what is null. A row of format 1 has no delay, and so gets no acceptedAt: that gives it the
  // shorter window for repeats in the ledger, under which it was accepted.
  2: `
    CREATE TABLE lists (
      lastSequence INTEGER PRIMARY KEY, count INTEGER NOT NULL, acceptedAt INTEGER NOT NULL,
      checksum INTEGER NOT NULL, json TEXT NOT NULL
    ) STRICT;
    INSERT INTO lists
    SELECT sequence, 1, at, 0, list_of(json_patch(coalesce(dimensions, '{}'), json_object(
      'type', 'spend', 'id', id, 'at', at - coalesce(delayMs, 0), 'acceptedAt', iif(delayMs IS NULL, NULL, at),
      'campaignId', campaignId, 'micros', CAST(micros AS TEXT), 'userId', userId,
      'charge', writer || ':' || sequence, 'budgetDay', day
    ))) FROM spends, journal;
    UPDATE lists SET checksum = crc32(json);
    DROP TABLE spends;`,
};

/** Brings a spend journal of an earlier release to the current format, in one transaction. */
export function upgradeJournal(path: string): void {
  if (!existsSync(path)) return;
  const db = new Database(path);
  try {
    db.function('list_of', (event: string) => toBody([JSON.parse(event)]));
    db.function('crc32', (json: string) => crc32(json));
    db.pragma('synchronous = FULL');
    db.transaction(() => {
      for (let format = db.pragma('user_version', { simple: true }) as number; format in UPGRADES; format++)
        db.exec(`${UPGRADES[format]} PRAGMA user_version = ${format + 1};`);
    })();
  } finally {
    db.close();
  }
}
