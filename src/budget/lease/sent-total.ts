import type { Micros } from '#core';
import type { SpendJournal } from '../journal/spend-journal.js';

/**
 * Follows how much of one budget's running total the queue has confirmed. Under steady load the latest spends never
 * have been, so it remembers an earlier total, with the sequence that the journal had then.
 */
export class SentTotal {
  private sent = 0n;
  private awaited: { readonly total: Micros; readonly sequence: number } | undefined;

  constructor(private readonly journal: Pick<SpendJournal, 'lastSequence' | 'sentThrough'>) {}

  /** Takes note of a total whose spends are all on disk, and answers the latest noted one that has been sent. */
  update(total: Micros): Micros {
    const { lastSequence, sentThrough } = this.journal;
    if (this.awaited !== undefined && this.awaited.sequence > sentThrough) return this.sent;
    this.sent = this.awaited?.total ?? this.sent;
    this.awaited = { total, sequence: lastSequence };
    return this.sent;
  }
}
