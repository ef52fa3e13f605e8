import { setImmediate } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Clock } from '#core';
import { Metrics, coalesce } from '#runtime';
import { type EventDimensions, EventPublisher, type StoredEvent } from '../../events/index.js';
import { type JournalRow, SqliteJournal } from './sqlite-journal.js';

/** Reading or deleting this many holds the event loop for a few milliseconds. */
const SLICE = 1000;
/** Each slice waits a turn or two of a busy event loop, and a round trip, so several are under way at once. */
const SLICES_AT_ONCE = 8;

/** Carries the journal's spends to the event queue, at least once, and prunes those that are done with. */
@Injectable()
export class SpendOutbox {
  constructor(
    private readonly journal: SqliteJournal,
    private readonly publisher: EventPublisher,
    private readonly clock: Clock,
    metrics: Metrics,
  ) {
    metrics.observedGauge(
      'journal_backlog_spends',
      'Accepted spends not yet sent to analytics.',
      () => journal.unsentCount,
    );
  }

  /** Sends what had been accepted when it started. */
  readonly drain = coalesce(async () => {
    for (const last = this.journal.lastSequence; this.journal.sentThrough < last;) {
      const sending: Promise<void>[] = [];
      let through = this.journal.sentThrough;
      while (through < last && sending.length < SLICES_AT_ONCE) {
        const rows = this.journal.spendsAfter(through, SLICE);
        through = rows.at(-1)?.[0] ?? last;
        const sent = this.publisher.publish(rows.map((row) => this.toEvent(row)));
        // Its failure is taken up below, and until then must not count as unhandled.
        sent.catch(() => undefined);
        sending.push(sent);
        await setImmediate();
      }
      await Promise.all(sending);
      this.journal.markSent(through);
    }
  });

  async prune(signal: AbortSignal): Promise<void> {
    while (this.journal.prune(this.clock.now(), 5 * SLICE) > 0) await setImmediate(undefined, { signal });
  }

  private toEvent([
    sequence,
    at,
    campaignId,
    id,
    micros,
    budgetDay,
    userId,
    delayMs,
    dimensions,
  ]: JournalRow): StoredEvent {
    const charge = `${this.journal.writer}:${sequence}`;
    // A row without a delay is sent without `acceptedAt`, which gives it the shorter window for repeats in the ledger.
    const acceptedAt = delayMs === null ? undefined : at;
    return {
      type: 'spend',
      id,
      at: at - (delayMs ?? 0),
      acceptedAt,
      campaignId,
      micros,
      userId: userId ?? undefined,
      charge,
      budgetDay,
      ...(dimensions !== null && (JSON.parse(dimensions) as EventDimensions)),
    };
  }
}
