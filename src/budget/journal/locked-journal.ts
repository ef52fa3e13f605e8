import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import type { FactoryProvider } from '@nestjs/common';
import { Clock } from '#core';
import { DataFolder, Log, Settings, StartupError, pause } from '#runtime';
import { Sql } from '#sql';
import { DynamoHeartbeatStore } from './dynamo-heartbeat-store.js';
import { JournalLock } from './journal-lock.js';
import { JOURNAL_FILE } from './journal-format.js';
import { SqlJournalRegistry } from './sql-journal-registry.js';
import { SqliteJournal } from './sqlite-journal.js';

export const RENEW_MS = 1000;
/** A shorter lock would lapse whenever the machine is busy for a moment. */
const MIN_LOCK_MS = 10_000;

/** The data folder's journal, once it is known to be neither a copy nor written off. */
export class LockedJournal {
  constructor(
    readonly journal: SqliteJournal,
    /** Undefined for a worker that has nothing to report. It accepts no spend, so its folder may be part of a machine image. */
    readonly lock: JournalLock | undefined,
  ) {}
}

export function copyError({ root }: DataFolder): StartupError {
  return new StartupError(
    `The data folder ${root} is a copy or an old backup: another instance has run on the same spend journal. ` +
      'Both would spend the same money. Give this instance an empty ENDCAP_DATA_DIR.',
  );
}

async function lockJournal(
  folder: DataFolder,
  settings: Settings,
  sql: Sql,
  heartbeats: DynamoHeartbeatStore,
  clock: Clock,
  log: Log,
): Promise<LockedJournal> {
  const path = folder.path(JOURNAL_FILE);
  const lockMs = settings.spendDurability === 'queue' ? Math.max(MIN_LOCK_MS, settings.jobLeaseMs) : null;
  const context = { registry: new SqlJournalRegistry(sql), heartbeats, clock, owner: randomUUID(), lockMs };
  for (;;) {
    const journal = new SqliteJournal(path, clock.now());
    if (!settings.servesApi && journal.unsentCount === 0 && journal.registeredBudgets().length === 0)
      return new LockedJournal(journal, undefined);
    // If this folder is a copy, the wait lets its running original raise the generation, which gives the copy away.
    if (journal.generation > 0) await pause(Math.max(0, 2 * RENEW_MS - clock.monotonic()));
    const lock = new JournalLock(journal, context);
    const outcome = await lock.acquire();
    if (outcome === 'acquired') return new LockedJournal(journal, lock);
    await journal.close();
    if (outcome === 'copy') throw copyError(folder);
    log.info({ writer: journal.writer }, 'workers have settled this data folder, so it starts a new journal');
    for (const suffix of ['-wal', '-shm', '']) await rm(path + suffix, { force: true });
  }
}

export const LOCKED_JOURNAL: FactoryProvider = {
  provide: LockedJournal,
  inject: [DataFolder, Settings, Sql, DynamoHeartbeatStore, Clock, Log],
  useFactory: lockJournal,
};
