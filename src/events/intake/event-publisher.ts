import { Injectable } from '@nestjs/common';
import { QueueClient, gatherSmallLists, toBody } from '#aws';
import { Clock } from '#core';
import { MESSAGE_VERSION, type StoredEvent } from './stored-event.js';

export const EVENT_QUEUE = 'events';
export const DEAD_LETTER_QUEUE = 'events-dead-letters';

/** A quarter of what SQS allows, which bounds a consumer's batch in bytes. */
const MAX_MESSAGE_BYTES = 250_000;

/** The one way into analytics for live events. */
@Injectable()
export class EventPublisher {
  /** Resolves once all are in the queue. After a rejection, send them again: a repeat counts once. */
  readonly publish = gatherSmallLists<StoredEvent>((events) =>
    this.queues.sendBodies(EVENT_QUEUE, toMessages(events, this.clock.now())),
  );

  constructor(
    private readonly queues: QueueClient,
    private readonly clock: Clock,
  ) {}
}

/** Splits by bytes. Nearly always one serialisation of the whole list is all it takes. */
function toMessages(events: readonly StoredEvent[], sentAt: number): string[] {
  if (events.length === 0) return [];
  const body = toBody({ version: MESSAGE_VERSION, sentAt, events });
  if (events.length === 1 || Buffer.byteLength(body) <= MAX_MESSAGE_BYTES) return [body];
  const half = events.length >> 1;
  return [...toMessages(events.slice(0, half), sentAt), ...toMessages(events.slice(half), sentAt)];
}
