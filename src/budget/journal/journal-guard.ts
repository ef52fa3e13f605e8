import { randomUUID } from 'node:crypto';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Clock, UNAVAILABLE } from '#core';
import { DataFolder, Settings, StartupError, TaskRunner, coalesce, pause, waitAtMost } from '#runtime';
import { Sql } from '#sql';
import { JournalLock } from './journal-lock.js';
import { SqlJournalRegistry } from './sql-journal-registry.js';
import { SqliteJournal } from './sqlite-journal.js';

const RENEW_MS = 1000;

/** Keeps a copied data folder from spending: it stops the start of the copy, or else the instance that the copy replaced. */
@Injectable()
export class JournalGuard implements OnModuleInit {
  /** Set for good once another process is known to use this folder's journal. */
  isReplaced = false;
  private readonly lock: JournalLock;
  private renewal = { endedAt: Infinity, startedAt: Infinity };

  constructor(
    private readonly journal: SqliteJournal,
    private readonly folder: DataFolder,
    private readonly settings: Settings,
    private readonly tasks: TaskRunner,
    private readonly clock: Clock,
    sql: Sql,
  ) {
    this.lock = new JournalLock(journal, new SqlJournalRegistry(sql), randomUUID());
  }

  async onModuleInit(): Promise<void> {
    const { journal } = this;
    // A worker accepts no spend, so its folder may be part of a machine image.
    if (!this.settings.servesApi && journal.unsentCount === 0 && journal.registeredCampaigns().length === 0)
      return;
    // If this folder is a copy, the wait lets its running original raise the generation, which gives the copy away.
    if (journal.generation > 0) await pause(Math.max(0, 2 * RENEW_MS - this.clock.monotonic()));
    if (!(await this.lock.acquire())) throw this.copyError();
    this.tasks.every({ name: 'renew-journal', intervalMs: RENEW_MS }, this.renew);
  }

  /** Whether this process has been paused, as when a virtual machine is cloned, so that a copy may have taken over. An outage of SQL does not count. */
  get mayBeReplaced(): boolean {
    const now = this.clock.now();
    const { endedAt, startedAt } = this.renewal;
    return this.isReplaced || (now - endedAt > 3 * RENEW_MS && now - startedAt < RENEW_MS);
  }

  async assertOwner(): Promise<void> {
    if (!this.isReplaced) await waitAtMost(this.renew(), RENEW_MS);
    if (this.isReplaced)
      throw UNAVAILABLE.because('A copy of this data folder is running. Send spend to another instance.');
  }

  giveUp(): void {
    if (this.isReplaced) return;
    this.isReplaced = true;
    this.tasks.stopService(this.copyError());
  }

  private readonly renew = coalesce(async () => {
    if (this.isReplaced) return;
    this.renewal.startedAt = this.clock.now();
    try {
      if (!(await this.lock.renew())) this.giveUp();
    } finally {
      this.renewal = { endedAt: this.clock.now(), startedAt: Infinity };
    }
  });

  private copyError(): StartupError {
    return new StartupError(
      `The data folder ${this.folder.root} is a copy or an old backup: another instance has run on the same spend journal. ` +
        'Both would spend the same money. Give this instance an empty ENDCAP_DATA_DIR.',
    );
  }
}
