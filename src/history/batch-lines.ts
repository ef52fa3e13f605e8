import { ORDINALS_PER_MESSAGE, type StoredEvent, batchLine } from '../events/index.js';

export interface EventOnLine {
  readonly line: number;
  readonly event: StoredEvent;
}

/** Keeps a message far below the size of JSON that DuckDB reads. */
const MAX_MESSAGE_EVENTS = 250;

/**
 * The events as text for `loadBatch`. Each message holds consecutive lines, and is numbered by its first, so a row's
 * `ordinal` gives its line away at no cost in space.
 */
export function toBatchLines(events: readonly EventOnLine[]): string {
  const messages: { firstLine: number; events: StoredEvent[] }[] = [];
  for (const { line, event } of events) {
    const last = messages.at(-1);
    const continues = last !== undefined && line === last.firstLine + last.events.length;
    if (continues && last.events.length < MAX_MESSAGE_EVENTS) last.events.push(event);
    else messages.push({ firstLine: line, events: [event] });
  }
  return messages
    .map((message) => batchLine(message.firstLine, JSON.stringify({ events: message.events })))
    .join('');
}

export function lineOf(ordinal: bigint): number {
  return Number(ordinal / ORDINALS_PER_MESSAGE + (ordinal % ORDINALS_PER_MESSAGE)) - 1;
}
