import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Clock, UNAVAILABLE } from '#core';
import { DataFolder, StartupError, TaskRunner, coalesce, waitAtMost } from '#runtime';
import type { Durability } from '../lease/budget.js';
import type { JournalLock } from './journal-lock.js';
import { LockedJournal, RENEW_MS, copyError } from './locked-journal.js';

/** Keeps the journal's lock, and stops this instance if a copy of its data folder or a worker has taken the lock away. */
@Injectable()
export class JournalGuard implements OnModuleInit {
  /** Set for good once the lock is known to have been taken away. */
  isReplaced = false;
  private readonly lock: JournalLock | undefined;
  private renewal = { endedAt: Infinity, startedAt: Infinity };

  constructor(
    { lock }: LockedJournal,
    private readonly folder: DataFolder,
    private readonly tasks: TaskRunner,
    private readonly clock: Clock,
  ) {
    this.lock = lock;
  }

  onModuleInit(): void {
    const { lock } = this;
    if (lock === undefined) return;
    this.tasks.every({ name: 'renew-journal', intervalMs: RENEW_MS }, this.renew);
    this.tasks.every({ name: 'keep-journal-alive', intervalMs: RENEW_MS }, () => lock.keepAlive());
  }

  /** False once the lock is gone, and while workers may be taking it away. */
  get isHeld(): boolean {
    return !this.isReplaced && this.lock?.isHeld === true;
  }

  /** What new leases are taken with. It stays `disk` until the spends of a run with `disk` have been sent. */
  get durability(): Durability {
    return this.lock?.durability ?? 'disk';
  }

  /** Whether this process has been paused, as when a virtual machine is cloned, so that the lock may be gone. An outage of SQL does not count. */
  get mayBeReplaced(): boolean {
    const now = this.clock.now();
    const { endedAt, startedAt } = this.renewal;
    return !this.isHeld || (now - endedAt > 3 * RENEW_MS && now - startedAt < RENEW_MS);
  }

  async assertOwner(): Promise<void> {
    if (!this.isReplaced) await waitAtMost(this.renew(), RENEW_MS);
    if (this.isReplaced)
      throw UNAVAILABLE.because('This instance has lost its spend journal. Send spend to another instance.');
    if (!this.isHeld)
      throw UNAVAILABLE.because(
        'Neither SQL nor DynamoDB is answering. Repeat the request with the same ids.',
      );
  }

  giveUp(): void {
    if (this.isReplaced) return;
    this.isReplaced = true;
    const stop = (isLost: boolean): void =>
      this.tasks.stopService(isLost ? this.lostError() : copyError(this.folder));
    void this.lock?.isLost().then(stop, () => stop(false));
  }

  private readonly renew = coalesce(async () => {
    if (this.isReplaced || this.lock === undefined) return;
    this.renewal.startedAt = this.clock.now();
    try {
      if (!(await this.lock.renew())) this.giveUp();
    } finally {
      this.renewal = { endedAt: this.clock.now(), startedAt: Infinity };
    }
  });

  private lostError(): StartupError {
    return new StartupError(
      `This instance was paused or cut off for so long that workers have settled its data folder ${this.folder.root}. ` +
        'No accepted spend is lost. Start it again, on this folder or an empty one.',
    );
  }
}
