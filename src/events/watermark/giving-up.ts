import { completeThrough, countNumbers } from './number-ranges.js';
import type { Sender } from './sender.js';

// Numbers cannot prove everything. A killed sender never says which message was its last, and a queue that is purged,
// or left out of a restore, loses messages. So workers check the senders at intervals, and stop waiting for a sender
// once the queue has had no backlog and no dead letter for several checks in a row.

/** At the default interval this is longer than the minute by which SQS's counts can lag. */
const CHECKS_FOR_SILENT_SENDER = 3;
/** A message that is known to have been sent is waited for much longer. */
const CHECKS_FOR_MISSING_MESSAGE = 100;

export interface QueueDepths {
  readonly events: number;
  readonly deadLetters: number;
}

export interface SenderCheck<Row extends Sender = Sender> {
  readonly sender: Row;
  /** It has had no heartbeat since the check before. */
  readonly isSilent: boolean;
  /** It holds up the watermark, and has made no progress since the check before. */
  readonly isStalled: boolean;
  /** The checks in a row at which it was stalled although the queue had no backlog. */
  readonly stalledChecks: number;
}

export function checkSenders<Row extends Sender>(
  previous: readonly SenderCheck[],
  senders: readonly Row[],
  depths: QueueDepths,
): SenderCheck<Row>[] {
  const before = new Map(previous.map((check) => [check.sender.id, check]));
  const arrivalsOf = ({ id, arrived }: Sender): number =>
    countNumbers(arrived) - countNumbers(before.get(id)?.sender.arrived ?? arrived);
  // A busy queue is never empty. It has no backlog if it holds no more than left it since the check before.
  const hasBacklog =
    depths.deadLetters > 0 || depths.events > senders.reduce((sum, sender) => sum + arrivalsOf(sender), 0);
  return senders.map((sender) => {
    const last = before.get(sender.id);
    if (last === undefined) return { sender, isSilent: false, isStalled: false, stalledChecks: 0 };
    const isSilent = last.sender.heartbeats === sender.heartbeats;
    const isStalled = isSilent
      ? arrivalsOf(sender) === 0
      : sender.pending.length > 0 && completeThrough(sender.arrived) === completeThrough(last.sender.arrived);
    return {
      sender,
      isSilent,
      isStalled,
      stalledChecks: isStalled && !hasBacklog ? last.stalledChecks + 1 : 0,
    };
  });
}

/** A worker's first check. It takes over the counts that others have stored, so that the wait outlasts any one worker. */
export function resumeChecks<Row extends Sender & Pick<SenderCheck, 'stalledChecks'>>(
  senders: readonly Row[],
): SenderCheck<Row>[] {
  return senders.map((sender) => ({
    sender,
    isSilent: false,
    isStalled: false,
    stalledChecks: sender.stalledChecks,
  }));
}

export function isGivenUp({ sender, isStalled, stalledChecks }: SenderCheck): boolean {
  const needed = sender.pending.length > 0 ? CHECKS_FOR_MISSING_MESSAGE : CHECKS_FOR_SILENT_SENDER;
  return isStalled && stalledChecks >= needed;
}
