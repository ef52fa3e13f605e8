import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { QueueClient, gatherSmallLists, toBody } from '#aws';
import { Clock } from '#core';
import { MessageNumbers } from '../watermark/message-numbers.js';
import { MESSAGE_VERSION, type StoredEvent } from './stored-event.js';

export const EVENT_QUEUE = 'events';
export const DEAD_LETTER_QUEUE = 'events-dead-letters';

/** A quarter of what SQS allows, which bounds a consumer's batch in bytes. */
export const MAX_LIST_BYTES = 250_000;

/** The one way into the event queue. It numbers its messages, by which the watermark knows when they have all arrived. */
@Injectable()
export class EventPublisher {
  readonly senderId = randomUUID();
  readonly numbers = new MessageNumbers();

  /** Resolves once all are in the queue. After a rejection, send them again: a repeat counts once. */
  readonly publish = gatherSmallLists<StoredEvent>((events) =>
    this.send(
      'events',
      toBodies(events, (some) => some).map(({ json }) => json),
    ),
  );

  constructor(
    private readonly queues: QueueClient,
    private readonly clock: Clock,
  ) {}

  /** As `publish`, for the JSON of `ChargeList`s that fit in one message together. */
  publishCharges(lists: readonly string[]): Promise<void> {
    return this.send('charges', [`[${lists.join()}]`]);
  }

  private send(kind: 'events' | 'charges', jsonLists: readonly string[]): Promise<void> {
    const envelope = `"version":${MESSAGE_VERSION},"sentAt":${this.clock.now()},"sender":"${this.senderId}"`;
    return this.numbers.use(jsonLists.length, (first) =>
      this.queues.sendBodies(
        EVENT_QUEUE,
        jsonLists.map((list, index) => `{${envelope},"number":${first + index},"${kind}":${list}}`),
      ),
    );
  }
}

/**
 * Writes the items as JSON, in as many pieces as it takes for each to fit in a message. Nearly always one is enough.
 * `arrange` is given a piece's items, and how many came before them.
 */
export function toBodies<Item>(
  items: readonly Item[],
  arrange: (some: readonly Item[], before: number) => unknown,
  before: number = 0,
): { count: number; json: string }[] {
  const json = toBody(arrange(items, before));
  if (items.length === 1 || Buffer.byteLength(json) <= MAX_LIST_BYTES) return [{ count: items.length, json }];
  const half = items.length >> 1;
  return [
    ...toBodies(items.slice(0, half), arrange, before),
    ...toBodies(items.slice(half), arrange, before + half),
  ];
}
