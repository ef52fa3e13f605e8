import { Injectable, Module, type OnModuleInit } from '@nestjs/common';
import { Clock } from '#core';
import { RuntimeModule, TaskRunner, coalesce } from '#runtime';
import { currentValues } from './counters.js';
import { Sql } from './sql.js';

const POLL_MS = 250;

/**
 * Reads the rows that were written after the counter stood at `since`. That is undefined in the first call, which
 * loads the snapshot. Calls never overlap, one that fails is repeated, and a row may be met twice.
 */
export type ChangeReader = (since: number | undefined) => Promise<void>;

export interface Subscription {
  /** Resolves once the reader has seen everything that was committed before this call. */
  refresh(): Promise<void>;
  /** The time since the reader was last known to have seen everything. */
  ageMs(): number;
}

interface Follower {
  readonly counter: string;
  catchUp(): Promise<void>;
}

/**
 * Keeps this instance's snapshots of SQL rows up to date. Whoever writes such rows raises a counter in the same
 * transaction, with `nextValue`. One query reads all those counters, so a table is read only when it has changed.
 * While SQL is down, the snapshots stay as they are.
 */
@Injectable()
export class ChangePoller implements OnModuleInit {
  private readonly followers: Follower[] = [];
  private readonly catchingUp = new Set<Follower>();
  private latest = { counters: new Map<string, number>(), readAt: -Infinity };

  constructor(
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly clock: Clock,
  ) {}

  onModuleInit(): void {
    this.tasks.every({ name: 'poll-changes', intervalMs: POLL_MS }, () => this.poll());
  }

  /** Calls `read` now, and again whenever the counter has moved. It rejects if the first call fails. */
  async follow(counter: string, read: ChangeReader): Promise<Subscription> {
    let seen: number | undefined;
    let currentAt = -Infinity;
    const catchUp = coalesce(async () => {
      const { counters, readAt } = this.latest;
      const value = counters.get(counter);
      if (value === undefined) return;
      if (value !== seen) await read(seen);
      [seen, currentAt] = [value, readAt];
    });
    const refresh = (): Promise<void> => this.readCounters().then(catchUp);
    this.followers.push({ counter, catchUp });
    await refresh();
    return { refresh, ageMs: () => this.clock.monotonic() - currentAt };
  }

  /** The time since SQL last answered a poll. */
  silenceMs(): number {
    return this.clock.monotonic() - this.latest.readAt;
  }

  /** It does not wait for the readers, so that a slow or failing one cannot delay the revocation of a key. */
  private async poll(): Promise<void> {
    await this.readCounters();
    for (const follower of this.followers) {
      if (this.catchingUp.has(follower)) continue;
      this.catchingUp.add(follower);
      const attempt = this.tasks.attempt(`follow-${follower.counter}`, () => follower.catchUp());
      this.tasks.keep(attempt.then(() => void this.catchingUp.delete(follower)));
    }
  }

  private readonly readCounters = coalesce(async () => {
    const readAt = this.clock.monotonic();
    const names = this.followers.map(({ counter }) => counter);
    this.latest = { counters: await this.sql.run((db) => currentValues(db, names)), readAt };
  });
}

@Module({ imports: [RuntimeModule], providers: [ChangePoller], exports: [ChangePoller] })
export class ChangePollerModule {}
