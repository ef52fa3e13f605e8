import { setImmediate } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { Counter } from 'prom-client';
import { Clock } from '#core';
import { Metrics, coalesce, pause } from '#runtime';
import { EventPublisher, MAX_LIST_BYTES } from '../../events/index.js';
import { type ListRow, isIntact } from './journal-format.js';
import { SqliteJournal } from './sqlite-journal.js';

/** A message that is not full is followed by this pause, since SQS bills by the send. */
const SEND_GAP_MS = 10;
/** Enough to keep that pace while SQS takes half a second to answer. */
const SENDS_AT_ONCE = 50;
/** Deleting this many holds up the journal's commits for a few milliseconds. */
const PRUNED_AT_ONCE = 5000;

/** One message, with the spends whose sequences are above `after` and up to `through`. */
interface Send {
  readonly after: number;
  readonly through: number;
  readonly confirmed: Promise<void>;
  isConfirmed: boolean;
}

/** The sends since the last failure. A failure ends the attempt, and the next begins at the first unconfirmed spend. */
interface Attempt {
  /** In order, from the first that is not confirmed. */
  readonly sends: Send[];
  through: number;
  nextSend?: Promise<void> | undefined;
  failure?: { readonly error: unknown };
}

/** Carries the journal's spends to the event queue, at least once, and prunes those that are done with. */
@Injectable()
export class SpendOutbox {
  /** Whether a send has failed, and none has succeeded since. */
  isFailing = false;
  private attempt: Attempt;
  private gap: Promise<unknown> = Promise.resolve();
  /** The rows that were left out of their sends. */
  private readonly damagedRows = new Map<number, ListRow>();
  private readonly damaged: Counter;

  constructor(
    private readonly journal: SqliteJournal,
    private readonly publisher: EventPublisher,
    private readonly clock: Clock,
    metrics: Metrics,
  ) {
    this.attempt = { sends: [], through: journal.sentThrough };
    metrics.observedGauge(
      'journal_backlog_spends',
      'Spends in the journal that the event queue has not confirmed.',
      () => journal.unsentCount,
    );
    this.damaged = metrics.counter(
      'journal_damaged_spends_total',
      'Spends that could not be sent, since their row in the journal failed its checksum.',
    );
  }

  /** Sends what had been accepted when it started. */
  readonly drain = coalesce(() => this.send(1, this.journal.lastSequence));

  /** Resolves once the queue has confirmed the spends with these sequences. After a rejection they stay to be sent. */
  async confirm(first: number, last: number): Promise<void> {
    await this.send(first, last);
    for (const { lastSequence, count } of this.damagedRows.values())
      if (lastSequence >= first && lastSequence - count < last) throw new Error('The journal is damaged.');
  }

  async prune(signal: AbortSignal): Promise<void> {
    while (await this.journal.prune(this.clock.now(), PRUNED_AT_ONCE)) signal.throwIfAborted();
  }

  private async send(first: number, last: number): Promise<void> {
    const { attempt } = this;
    while (attempt.through < last) await (attempt.nextSend ??= this.sendNext(attempt));
    const sends = attempt.sends.filter(({ after, through }) => through >= first && after < last);
    await Promise.all(sends.map(({ confirmed }) => confirmed));
  }

  /** Resolves once the next message is on its way. */
  private async sendNext(attempt: Attempt): Promise<void> {
    try {
      await this.gap;
      if (attempt.sends.length >= (this.isFailing ? 1 : SENDS_AT_ONCE)) await attempt.sends[0]?.confirmed;
      if (attempt.failure) throw attempt.failure.error;
      const rows = this.journal.rowsAfter(attempt.through, MAX_LIST_BYTES);
      const through = rows.at(-1)?.lastSequence ?? this.journal.lastSequence;
      const lists: string[] = [];
      // The budget has counted a damaged row's spends, so the ledger will book them as a settlement.
      for (const row of rows) {
        if (isIntact(row)) lists.push(row.json);
        else if (!this.damagedRows.has(row.lastSequence)) {
          this.damagedRows.set(row.lastSequence, row);
          this.damaged.inc(row.count);
        }
      }
      const confirmed = this.publisher.publishCharges(lists);
      const send: Send = { after: attempt.through, through, confirmed, isConfirmed: false };
      attempt.sends.push(send);
      attempt.through = through;
      confirmed.then(
        () => this.onConfirmed(attempt, send),
        (error: unknown) => this.onFailed(attempt, error),
      );
      this.gap = through < this.journal.lastSequence ? setImmediate() : pause(SEND_GAP_MS);
    } finally {
      attempt.nextSend = undefined;
    }
  }

  private onConfirmed(attempt: Attempt, send: Send): void {
    send.isConfirmed = true;
    if (attempt.failure === undefined) this.isFailing = false;
    for (let first = attempt.sends[0]; first?.isConfirmed; first = attempt.sends[0]) {
      this.journal.sentThrough = Math.max(this.journal.sentThrough, first.through);
      attempt.sends.shift();
    }
  }

  private onFailed(attempt: Attempt, error: unknown): void {
    if (attempt.failure) return;
    attempt.failure = { error };
    this.isFailing = true;
    this.attempt = { sends: [], through: this.journal.sentThrough };
  }
}
