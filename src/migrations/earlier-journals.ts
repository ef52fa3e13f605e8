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
  // Each spend becomes a list of its own.
  2: `
    CREATE TABLE lists (
      lastSequence INTEGER PRIMARY KEY, count INTEGER NOT NULL, acceptedAt INTEGER NOT NULL,
      checksum INTEGER NOT NULL, json TEXT NOT NULL
    ) STRICT;
    INSERT INTO lists
    SELECT sequence, 1, at, 0,
           charge_list(writer, sequence, at, delayMs, day, id, campaignId, CAST(micros AS TEXT), userId, dimensions)
    FROM spends, journal;
    UPDATE lists SET checksum = crc32(json);
    DROP TABLE spends;
    ALTER TABLE accounts RENAME COLUMN campaignId TO budgetId;
    ALTER TABLE journal ADD COLUMN mayBeWrittenOff INTEGER NOT NULL DEFAULT 0;`,
};

type SpendRow = [
  journal: string,
  sequence: number,
  acceptedAt: number,
  delayMs: number | null,
  budgetDay: string,
  id: string,
  campaignId: string,
  micros: string,
  userId: string | null,
  dimensions: string | null,
];

/** A row of format 1 has no delay. Its list gets no `acceptedAt`, which keeps its shorter window for repeats in the ledger. */
function toChargeList(...row: SpendRow): string {
  const [journal, sequence, acceptedAt, delayMs, budgetDay, id, campaignId, micros, userId, dimensions] = row;
  return toBody({
    journal,
    firstSequence: sequence,
    acceptedAt: delayMs === null ? undefined : acceptedAt,
    budgetDay,
    ids: [id],
    campaignIds: [campaignId],
    micros: [micros],
    userIds: [userId],
    details: [{ at: acceptedAt - (delayMs ?? 0), ...(JSON.parse(dimensions ?? '{}') as object) }],
  });
}

/** Brings a spend journal of an earlier release to the current format, in one transaction. */
export function upgradeJournal(path: string): void {
  if (!existsSync(path)) return;
  const db = new Database(path);
  try {
    db.function('charge_list', { varargs: true }, toChargeList);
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
