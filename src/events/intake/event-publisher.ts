import { Injectable } from '@nestjs/common';
import { QueueClient, toBody } from '#aws';
import { pause } from '#runtime';
import { MESSAGE_VERSION, type StoredEvent } from './stored-event.js';

export const EVENT_QUEUE = 'events';
export const DEAD_LETTER_QUEUE = 'events-dead-letters';

/** A quarter of what SQS allows, which bounds a consumer's batch in bytes. */
const MAX_MESSAGE_BYTES = 250_000;
/** Smaller lists share a message, at most one in each gap: SQS bills, and ingestion works, by the message. */
const MIN_EVENTS_ALONE = 100;
const SHARING_GAP_MS = 20;

/** The one way into analytics for live events. */
@Injectable()
export class EventPublisher {
  private shared: { readonly events: StoredEvent[]; readonly sent: Promise<void> } | undefined;
  private gap = Promise.resolve();

  constructor(private readonly queues: QueueClient) {}

  /** Resolves once all are in the queue. After a rejection, send them again: a repeat counts once. */
  publish(events: readonly StoredEvent[]): Promise<void> {
    if (events.length === 0 || events.length >= MIN_EVENTS_ALONE) return this.send(events);
    this.shared ??= { events: [], sent: this.gap.then(() => this.sendShared()) };
    this.shared.events.push(...events);
    return this.shared.sent;
  }

  private sendShared(): Promise<void> {
    const events = this.shared?.events ?? [];
    this.shared = undefined;
    this.gap = pause(SHARING_GAP_MS);
    return this.send(events);
  }

  private send(events: readonly StoredEvent[]): Promise<void> {
    return this.queues.sendBodies(EVENT_QUEUE, toMessages(events));
  }
}

/** Splits by bytes. Nearly always one serialisation of the whole list is all it takes. */
export function toMessages(events: readonly StoredEvent[]): string[] {
  if (events.length === 0) return [];
  const body = toBody({ version: MESSAGE_VERSION, events });
  if (events.length === 1 || Buffer.byteLength(body) <= MAX_MESSAGE_BYTES) return [body];
  const half = events.length >> 1;
  return [...toMessages(events.slice(0, half)), ...toMessages(events.slice(half))];
}
