import type { FactoryProvider } from '@nestjs/common';
import { Clock } from '#core';
import { DataFolder, Log, Metrics, Settings } from '#runtime';
import { CampaignSnapshot, takesSpend } from '../../campaign/index.js';
import { SenderReporter } from '../../events/index.js';
import { BudgetChanges } from '../budget-changes.js';
import { JournalGuard } from '../journal/journal-guard.js';
import { SqliteJournal } from '../journal/sqlite-journal.js';
import { LeaseHolders } from '../lease/lease-holders.js';
import { DynamoBudgetStore } from '../lease/dynamo-budget-store.js';
import { SpendProcessor } from './spend-processor.js';

// The processor and the lease holders know nothing of Nest, timers or stores, so that the simulator can run them as they are.

const LOG_GAP_MS = 10_000;

/** Counts every failure, and logs one now and then. */
function failureReporter(
  name: string,
  message: string,
  metrics: Metrics,
  log: Log,
  clock: Clock,
): (err: unknown) => void {
  const failures = metrics.counter(name, `Times that ${message}.`);
  let loggedAt = -Infinity;
  return (err) => {
    failures.inc();
    if (clock.monotonic() - loggedAt < LOG_GAP_MS) return;
    loggedAt = clock.monotonic();
    log.error({ err }, message);
  };
}

export const SPEND_PROVIDERS: FactoryProvider[] = [
  {
    provide: SqliteJournal,
    inject: [DataFolder, Clock],
    useFactory: (folder: DataFolder, clock: Clock) =>
      new SqliteJournal(folder.path('journal.sqlite'), clock.now()),
  },
  {
    provide: LeaseHolders,
    inject: [
      SqliteJournal,
      JournalGuard,
      SenderReporter,
      BudgetChanges,
      DynamoBudgetStore,
      CampaignSnapshot,
      Settings,
      Clock,
      Metrics,
      Log,
    ],
    useFactory: (
      journal: SqliteJournal,
      guard: JournalGuard,
      sender: SenderReporter,
      changes: BudgetChanges,
      store: DynamoBudgetStore,
      snapshot: CampaignSnapshot,
      settings: Settings,
      clock: Clock,
      metrics: Metrics,
      log: Log,
    ) =>
      new LeaseHolders(journal, {
        writer: journal.writer,
        store,
        clock,
        intervalMs: settings.flushMs,
        campaign: (id) => snapshot.get(id),
        // Spends that the watermark may not be following count as unsent, so that the budget still shows them.
        hasUnsent: (id) => journal.hasUnsent(id) || sender.isUnheard,
        onChange: (id, day) => changes.announce(id, day),
        isReplaced: () => guard.isReplaced,
        onCopyDetected: () => guard.giveUp(),
        onFailure: failureReporter(
          'flush_failures_total',
          'a budget could not be written',
          metrics,
          log,
          clock,
        ),
      }),
  },
  {
    provide: SpendProcessor,
    inject: [SqliteJournal, LeaseHolders, CampaignSnapshot, Clock, Metrics, Log],
    useFactory: (
      journal: SqliteJournal,
      holders: LeaseHolders,
      snapshot: CampaignSnapshot,
      clock: Clock,
      metrics: Metrics,
      log: Log,
    ) => {
      const processor = new SpendProcessor({
        journal,
        holders,
        clock,
        campaignFor: ({ campaignId, at }, nowMs) => {
          const campaign = snapshot.get(campaignId);
          if (campaign === undefined) return 'unknown_campaign';
          return takesSpend(campaign, at, nowMs) ? campaign : 'campaign_not_live';
        },
        afterThisTurn: setImmediate,
        onJournalFailure: failureReporter(
          'journal_failures_total',
          'the spend journal could not be written',
          metrics,
          log,
          clock,
        ),
      });
      metrics.observedCounter('spends_total', 'Spends by outcome.', 'outcome', () => processor.outcomes);
      metrics.observedCounter('spends_waited_total', 'Spends that had to wait for a store.', 'store', () => ({
        dynamodb: processor.waits,
      }));
      return processor;
    },
  },
];
