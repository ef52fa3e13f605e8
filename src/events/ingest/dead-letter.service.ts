import { hash } from 'node:crypto';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { IsNull, Like, Not } from 'typeorm';
import { z } from 'zod';
import { ConsumerRunner, type Message, QueueClient } from '#aws';
import { DamagedFileError } from '#catalog';
import { Clock, errorMessage } from '#core';
import { type Lease, Log, TaskRunner } from '#runtime';
import { CounterRow, Sql, nextValue } from '#sql';
import { recordChange } from '../../audit/index.js';
import { EventFileRow } from '../files/file-rows.js';
import { DEAD_LETTER_QUEUE, EVENT_QUEUE } from '../intake/event-publisher.js';

const PREVIEW_LENGTH = 2000;
const MAX_REPLAYED = 1000;
/** Before a damaged file's id, it names the counter of the dead letters that wait for that file. */
const AWAITING = 'dead-letters-awaiting/';

export const deadLettersSchema = z.object({
  count: z.int().min(0).meta({ description: 'As SQS estimates it.' }),
  sample: z.array(z.object({ id: z.string(), bytes: z.int().min(0), preview: z.string() })),
});
export type DeadLetterView = z.infer<typeof deadLettersSchema>;

/**
 * Event messages that ingestion cannot take. They are moved here on their own evidence, rather than by a count of
 * receives, which would also move healthy messages during an outage of SQL or S3. Those that only wait for a damaged
 * file are replayed once it has been put back or given up.
 */
@Injectable()
export class DeadLetterService implements OnApplicationBootstrap {
  constructor(
    private readonly queues: QueueClient,
    private readonly consumers: ConsumerRunner,
    private readonly tasks: TaskRunner,
    private readonly sql: Sql,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  onApplicationBootstrap(): void {
    this.consumers.watchDepth(DEAD_LETTER_QUEUE);
    this.tasks.upkeep({ name: 'replay-dead-letters', rounds: 4 }, (lease) => this.replayIfMended(lease));
  }

  async sendToDeadLetterQueue(message: Message, cause: unknown): Promise<void> {
    await this.queues.sendBodies(DEAD_LETTER_QUEUE, [message.body]);
    const damage = cause instanceof Error ? cause.cause : undefined;
    if (damage instanceof DamagedFileError)
      await this.sql.transaction((db) => nextValue(db, `${AWAITING}${damage.file.id}`));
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
    return (await this.sendBack(count)).replayed;
  }

  private async replayIfMended(lease: Lease): Promise<void> {
    const awaited = await this.sql.run((db) => db.findBy(CounterRow, { name: Like(`${AWAITING}%`) }));
    for (const { name, value } of awaited) {
      const damaged = { id: name.slice(AWAITING.length), damagedAt: Not(IsNull()), retiredAt: IsNull() };
      if (await this.sql.run((db) => db.existsBy(EventFileRow, damaged))) continue;
      const { returned } = await this.sendBack(Infinity, lease.signal);
      // A run that failed may have left some hidden.
      if ((await this.queues.depth(DEAD_LETTER_QUEUE)) > returned) return;
      // If the counter has moved, a message has come since, and the next run sends it.
      await lease.commit((db) => db.delete(CounterRow, { name, value }));
    }
  }

  /** Sends each message once, since one that is still poison comes straight back. */
  private async sendBack(
    limit: number,
    signal?: AbortSignal,
  ): Promise<{ replayed: number; returned: number }> {
    const sent = new Set<string>();
    const returned: Message[] = [];
    let replayed = 0;
    while (replayed < limit) {
      signal?.throwIfAborted();
      const received = await this.queues.receive(DEAD_LETTER_QUEUE, {
        max: limit - replayed,
        waitSeconds: 3,
        visibilitySeconds: 30,
      });
      if (received.length === 0) break;
      const { messages = [], again = [] } = Object.groupBy(received, ({ body }) =>
        sent.has(hash('md5', body)) ? 'again' : 'messages',
      );
      returned.push(...again);
      const bodies = messages.map(({ body }) => body);
      await this.queues.sendBodies(EVENT_QUEUE, bodies);
      await this.queues.acknowledge(DEAD_LETTER_QUEUE, messages);
      for (const body of bodies) sent.add(hash('md5', body));
      replayed += messages.length;
    }
    await this.queues.hide(DEAD_LETTER_QUEUE, returned, 0);
    return { replayed, returned: returned.length };
  }
}
