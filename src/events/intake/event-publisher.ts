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

/** Events as a JSON array that fits in one message. */
export interface EventList {
  readonly count: number;
  readonly json: string;
}

/** The one way into the event queue. It numbers its messages, by which the watermark knows when they have all arrived. */
@Injectable()
export class EventPublisher {
  readonly senderId = randomUUID();
  readonly numbers = new MessageNumbers();

  /** Resolves once all are in the queue. After a rejection, send them again: a repeat counts once. */
  readonly publish = gatherSmallLists<StoredEvent>((events) =>
    this.send(toEventLists(events).map(({ json }) => json)),
  );

  constructor(
    private readonly queues: QueueClient,
    private readonly clock: Clock,
  ) {}

  /** As `publish`, for the JSON of lists that fit in one message together. */
  publishAsOne(jsonLists: readonly string[]): Promise<void> {
    return this.send([`[${jsonLists.map((json) => json.slice(1, -1)).join()}]`]);
  }

  private send(jsonLists: readonly string[]): Promise<void> {
    return this.numbers.use(jsonLists.length, (first) =>
      this.queues.sendBodies(
        EVENT_QUEUE,
        jsonLists.map((list, index) => this.toMessage(first + index, list)),
      ),
    );
  }

  private toMessage(number: number, jsonList: string): string {
    return `{"version":${MESSAGE_VERSION},"sentAt":${this.clock.now()},"sender":"${this.senderId}","number":${number},"events":${jsonList}}`;
  }
}

/** Splits by bytes. Nearly always one serialisation of the whole list is all it takes. */
export function toEventLists(events: readonly StoredEvent[]): EventList[] {
  const json = toBody(events);
  if (events.length === 1 || Buffer.byteLength(json) <= MAX_LIST_BYTES)
    return [{ count: events.length, json }];
  const half = events.length >> 1;
  return [...toEventLists(events.slice(0, half)), ...toEventLists(events.slice(half))];
}
