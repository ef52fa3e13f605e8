import { Injectable, type Provider } from '@nestjs/common';
import { Clock } from '#core';
import { Log, Metrics, Settings } from '#runtime';
import { type Campaign, CampaignSnapshot, takesSpend } from '../../campaign/index.js';
import { SenderReporter } from '../../events/index.js';
import { BudgetChanges } from '../budget-changes.js';
import { JournalGuard } from '../journal/journal-guard.js';
import { LOCKED_JOURNAL, LockedJournal } from '../journal/locked-journal.js';
import { SpendOutbox } from '../journal/spend-outbox.js';
import { SqliteJournal } from '../journal/sqlite-journal.js';
import { LeaseHolders } from '../lease/lease-holders.js';
import { DynamoBudgetStore } from '../lease/dynamo-budget-store.js';
import { TermsDirectory } from '../terms-directory.js';
import { SpendProcessor } from './spend-processor.js';

// The processor and the lease holders know nothing of Nest, timers or stores, so that the simulator can run them as they are.

const LOG_GAP_MS = 10_000;

@Injectable()
class Failures {
  constructor(
    private readonly metrics: Metrics,
    private readonly log: Log,
    private readonly clock: Clock,
  ) {}

  /** Answers a function that counts every failure, and logs one now and then. */
  reporter(name: string, message: string): (err: unknown) => void {
    const failures = this.metrics.counter(name, `Times that ${message}.`);
    let loggedAt = -Infinity;
    return (err) => {
      failures.inc();
      if (this.clock.monotonic() - loggedAt < LOG_GAP_MS) return;
      loggedAt = this.clock.monotonic();
      this.log.error({ err }, message);
    };
  }
}

@Injectable()
class WiredLeaseHolders extends LeaseHolders {
  constructor(
    journal: SqliteJournal,
    guard: JournalGuard,
    outbox: SpendOutbox,
    sender: SenderReporter,
    changes: BudgetChanges,
    store: DynamoBudgetStore,
    terms: TermsDirectory,
    settings: Settings,
    clock: Clock,
    failures: Failures,
  ) {
    super(journal, {
      writer: journal.writer,
      store,
      clock,
      intervalMs: settings.flushMs,
      termsOf: (budgetId) => terms.of(budgetId),
      lock: guard,
      drainOutbox: settings.spendDurability === 'queue' ? outbox.drain : undefined,
      isUnheard: () => sender.isUnheard,
      onChange: (id, day) => changes.announce(id, day),
      onCopyDetected: () => guard.giveUp(),
      onFailure: failures.reporter('flush_failures_total', 'a budget could not be written'),
    });
  }
}

@Injectable()
class WiredSpendProcessor extends SpendProcessor<Campaign> {
  constructor(
    journal: SqliteJournal,
    outbox: SpendOutbox,
    holders: LeaseHolders,
    snapshot: CampaignSnapshot,
    terms: TermsDirectory,
    settings: Settings,
    clock: Clock,
    failures: Failures,
    metrics: Metrics,
  ) {
    super({
      journal,
      queue: settings.spendDurability === 'queue' ? outbox : undefined,
      holders,
      clock,
      advertiserTerms: terms.advertiser,
      campaign: (id) => snapshot.get(id),
      takesSpend,
      afterThisTurn: (callback, delayMs) =>
        delayMs === 0 ? setImmediate(callback) : setTimeout(() => setImmediate(callback), delayMs),
      onJournalFailure: failures.reporter('journal_failures_total', 'the spend journal could not be written'),
    });
    metrics.observedCounter('spends_total', 'Spends by outcome.', 'outcome', () => this.outcomes);
    metrics.observedCounter('spends_waited_total', 'Spends that had to wait for a store.', 'store', () => ({
      dynamodb: this.waits,
    }));
  }
}

export const SPEND_PROVIDERS: Provider[] = [
  Failures,
  LOCKED_JOURNAL,
  { provide: SqliteJournal, inject: [LockedJournal], useFactory: ({ journal }: LockedJournal) => journal },
  { provide: LeaseHolders, useClass: WiredLeaseHolders },
  { provide: SpendProcessor, useClass: WiredSpendProcessor },
];
