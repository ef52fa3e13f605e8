import { Injectable, type OnApplicationBootstrap, type OnApplicationShutdown } from '@nestjs/common';
import { Clock, UNAVAILABLE } from '#core';
import { Log, Metrics, TaskRunner, pause, waitAtMost, withDeadline } from '#runtime';
import { SenderReporter } from '../events/index.js';
import { BudgetChanges } from './budget-changes.js';
import { JournalGuard } from './journal/journal-guard.js';
import { SpendOutbox } from './journal/spend-outbox.js';
import { SqliteJournal } from './journal/sqlite-journal.js';
import { LeaseHolders } from './lease/lease-holders.js';
import { CHECK_MS } from './lease/report-pace.js';

/** The outbox is sent this often, since a whole second of spends at once would hold up the requests that come meanwhile. */
const OUTBOX_MS = 200;
const SHUTDOWN_MS = 8000;
const RETRY_MS = 200;

/** Moves accepted spend out of this instance: to budgets and the event queue on schedule, on request, and at shutdown. */
@Injectable()
export class Flusher implements OnApplicationBootstrap, OnApplicationShutdown {
  constructor(
    private readonly holders: LeaseHolders,
    private readonly outbox: SpendOutbox,
    private readonly journal: SqliteJournal,
    private readonly guard: JournalGuard,
    private readonly changes: BudgetChanges,
    private readonly tasks: TaskRunner,
    sender: SenderReporter,
    clock: Clock,
    private readonly log: Log,
    metrics: Metrics,
  ) {
    sender.register({ journal: journal.writer, drain: outbox.drain });
    const lagMs = (): number =>
      Math.max(0, ...holders.all().map((holder) => holder.reportLagMs(clock.monotonic())));
    metrics.observedGauge(
      'flush_lag_seconds',
      'The longest that a budget with new spend has gone without a report.',
      () => lagMs() / 1000,
    );
  }

  /** Runs in every role, since a worker may start on a data folder whose journal still has spend to report. */
  onApplicationBootstrap(): void {
    this.tasks.every({ name: 'flush-budgets', intervalMs: CHECK_MS }, () => this.holders.flushDue());
    this.tasks.every({ name: 'drain-outbox', intervalMs: OUTBOX_MS }, this.outbox.drain);
    this.tasks.every({ name: 'prune-journal', intervalMs: OUTBOX_MS }, (signal) => this.outbox.prune(signal));
  }

  async flushNow(): Promise<void> {
    const [reported] = await Promise.all([this.holders.flushAll(), this.outbox.drain()]);
    if (!reported) throw UNAVAILABLE.because('DynamoDB is out of reach. The spend is safe in the journal.');
  }

  /** Nest's last phase: HTTP has closed, so nothing more can be accepted. */
  async onApplicationShutdown(): Promise<void> {
    const deadline = AbortSignal.timeout(SHUTDOWN_MS);
    const persist = async (step: () => Promise<boolean>): Promise<boolean> => {
      while (!deadline.aborted) {
        if (await step().catch(() => false)) return true;
        await pause(RETRY_MS, deadline);
      }
      return false;
    };
    const retire = (): Promise<boolean> =>
      persist(async () => this.guard.isReplaced || this.holders.retireAll());
    const drain = persist(() => this.outbox.drain().then(() => true));
    // Leases go back at once, whatever SQS does. Holdings go once their spends have been sent.
    const steps = [retire(), drain.then(async (sent) => sent && retire())];
    const finished = await withDeadline(Promise.all(steps), SHUTDOWN_MS, () => [false]);
    await waitAtMost(this.changes.send(), RETRY_MS);
    if (finished.every(Boolean)) return this.journal.close();
    this.log.warn(
      {},
      'a store is out of reach: the journal keeps the spend, and the next start on this data folder reports it. With `queue`, workers otherwise settle it',
    );
  }
}
