import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { z } from 'zod';
import { ConsumerRunner, type Message, QueueClient } from '#aws';
import { Clock, errorMessage } from '#core';
import { Log } from '#runtime';
import { Sql } from '#sql';
import { recordChange } from '../../audit/index.js';
import { DEAD_LETTER_QUEUE, EVENT_QUEUE } from '../intake/event-publisher.js';

const PREVIEW_LENGTH = 2000;
const MAX_REPLAYED = 1000;

export const deadLettersSchema = z.object({
  count: z.int().min(0).meta({ description: 'As SQS estimates it.' }),
  sample: z.array(z.object({ id: z.string(), bytes: z.int().min(0), preview: z.string() })),
});
export type DeadLetterView = z.infer<typeof deadLettersSchema>;

/**
 * Event messages that ingestion cannot take. They are moved here on their own evidence, rather than by a count of
 * receives, which would also move healthy messages during an outage of SQL or S3.
 */
@Injectable()
export class DeadLetterService implements OnApplicationBootstrap {
  constructor(
    private readonly queues: QueueClient,
    private readonly consumers: ConsumerRunner,
    private readonly sql: Sql,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  onApplicationBootstrap(): void {
    this.consumers.watchDepth(DEAD_LETTER_QUEUE);
  }

  async sendToDeadLetterQueue(message: Message, cause: unknown): Promise<void> {
    await this.queues.sendBodies(DEAD_LETTER_QUEUE, [message.body]);
    await this.queues.acknowledge(EVENT_QUEUE, [message]);
    // DuckDB quotes the values that it stumbles on, and they may be user ids.
    this.log.error(
      { bytes: Buffer.byteLength(message.body), cause: errorMessage(cause).split(':')[0] },
      'an event message went to the dead letters',
    );
  }

  async view(): Promise<DeadLetterView> {
    const count = await this.queues.depth(DEAD_LETTER_QUEUE);
    const messages = await this.queues.receive(DEAD_LETTER_QUEUE, {
      max: 10,
      waitSeconds: count > 0 ? 2 : 0,
      visibilitySeconds: 1,
    });
    return {
      count,
      sample: messages.map(({ id, body }) => ({
        id,
        bytes: Buffer.byteLength(body),
        preview: body.slice(0, PREVIEW_LENGTH),
      })),
    };
  }

  /** At most as many as there were, since one that is still poison comes straight back. */
  async replay(actor: string): Promise<number> {
    const count = Math.min(MAX_REPLAYED, await this.queues.depth(DEAD_LETTER_QUEUE));
    // Beforehand, since SQS is in no transaction.
    const change = {
      at: this.clock.now(),
      actor,
      action: 'dead_letters.replay',
      after: { messages: count },
    } as const;
    await this.sql.transaction((db) => recordChange(db, change));
    let replayed = 0;
    while (replayed < count) {
      const messages = await this.queues.receive(DEAD_LETTER_QUEUE, {
        max: count - replayed,
        waitSeconds: 3,
        visibilitySeconds: 30,
      });
      if (messages.length === 0) break;
      await this.queues.sendBodies(
        EVENT_QUEUE,
        messages.map(({ body }) => body),
      );
      await this.queues.acknowledge(DEAD_LETTER_QUEUE, messages);
      replayed += messages.length;
    }
    return replayed;
  }
}
