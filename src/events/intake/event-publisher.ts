import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { QueueClient, gatherSmallLists, toBody } from '#aws';
import { Clock } from '#core';
import { MessageNumbers } from '../watermark/message-numbers.js';
import { MESSAGE_VERSION, type StoredEvent } from './stored-event.js';

export const EVENT_QUEUE = 'events';
export const DEAD_LETTER_QUEUE = 'events-dead-letters';

/** A quarter of what SQS allows, which bounds a consumer's batch in bytes. */
const MAX_MESSAGE_BYTES = 250_000;

/** The one way into the event queue. It numbers its messages, by which the watermark knows when they have all arrived. */
@Injectable()
export class EventPublisher {
  readonly senderId = randomUUID();
  readonly numbers = new MessageNumbers();

  /** Resolves once all are in the queue. After a rejection, send them again: a repeat counts once. */
  readonly publish = gatherSmallLists<StoredEvent>((events) => {
    const lists = toJsonLists(events);
    return this.numbers.use(lists.length, (first) =>
      this.queues.sendBodies(
        EVENT_QUEUE,
        lists.map((list, index) => this.toMessage(first + index, list)),
      ),
    );
  });

  constructor(
    private readonly queues: QueueClient,
    private readonly clock: Clock,
  ) {}

  private toMessage(number: number, jsonList: string): string {
    return `{"version":${MESSAGE_VERSION},"sentAt":${this.clock.now()},"sender":"${this.senderId}","number":${number},"events":${jsonList}}`;
  }
}

/** Splits by bytes. Nearly always one serialisation of the whole list is all it takes. */
function toJsonLists(events: readonly StoredEvent[]): string[] {
  const json = toBody(events);
  if (events.length === 1 || Buffer.byteLength(json) <= MAX_MESSAGE_BYTES) return [json];
  const half = events.length >> 1;
  return [...toJsonLists(events.slice(0, half)), ...toJsonLists(events.slice(half))];
}
