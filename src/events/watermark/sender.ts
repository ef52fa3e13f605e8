import { type NumberRange, completeThrough, mergeRanges } from './number-ranges.js';

/** What a sender reports when it stops for good. It has then sent all that any mark can ask for. */
export const EVERY_MARK = Number.MAX_SAFE_INTEGER;

/** So many fit in a SQL row. Higher ones are forgotten, and their messages then count as missing. */
const MAX_RANGES = 2000;

/** A sender's word that all it had accepted before `mark` was taken is in its messages numbered up to `lastMessage`. */
export interface SenderReport {
  readonly mark: number;
  readonly lastMessage: number;
}

/** A process that sends to the event queue, and how far its numbered messages have been ingested. */
export interface Sender {
  readonly id: string;
  /** Rises every second while the process runs and reaches SQL, and while a worker is slow with one of its messages. */
  readonly heartbeats: number;
  /** The messages that are in event files, or that nobody waits for any more. */
  readonly arrived: readonly NumberRange[];
  /** The mark of the latest report whose messages have all arrived. */
  readonly passedMark: number;
  /** The oldest and the newest of the reports whose messages have not. */
  readonly pending: readonly SenderReport[];
}

/** It holds up every mark until it reports, since its journal may hold spends from an earlier run. */
export function newSender(id: string): Sender {
  return { id, heartbeats: 0, arrived: [], passedMark: 0, pending: [] };
}

/** Stands for the untracked messages of a lost journal. It holds up no mark, and is given up like any silent sender. */
export function standInFor(journal: string): Sender {
  return { ...newSender(journal), passedMark: EVERY_MARK - 1 };
}

export function withArrivals(sender: Sender, messages: readonly NumberRange[]): Sender {
  const arrived = mergeRanges([...sender.arrived, ...messages]).slice(0, MAX_RANGES);
  const isPending = ({ lastMessage }: SenderReport): boolean => lastMessage > completeThrough(arrived);
  const passed = sender.pending.filter((report) => !isPending(report)).map(({ mark }) => mark);
  return {
    ...sender,
    arrived,
    passedMark: Math.max(sender.passedMark, ...passed),
    pending: sender.pending.filter(isPending),
  };
}

/**
 * Under constant load the newest report is always pending, so the oldest one is kept until it has passed. `failed` are
 * the messages whose sending failed: an outbox sends their events again, or their callers were told to.
 */
export function withReport(sender: Sender, report: SenderReport, failed: readonly NumberRange[]): Sender {
  return withArrivals({ ...sender, pending: [...sender.pending.slice(0, 1), report] }, failed);
}

/** The watermark: the highest mark before which all that was accepted is in event files. */
export function lowestPassedMark(senders: readonly Sender[]): number {
  return Math.min(EVERY_MARK, ...senders.map(({ passedMark }) => passedMark));
}
