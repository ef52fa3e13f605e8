import { writeFile } from 'node:fs/promises';
import { setImmediate } from 'node:timers/promises';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { Counter } from 'prom-client';
import { type Consumer, ConsumerRunner, type Message, isFullBatch } from '#aws';
import { Clock, chunkByWeight, readJson, splitOnFailure } from '#core';
import { DuckDb, EngineExitError, type Session, isOutOfMemory } from '#duckdb';
import { Metrics } from '#runtime';
import { Sql } from '#sql';
import { ScratchSpace } from '#storage';
import { EVENT_QUEUE } from '../intake/event-publisher.js';
import { eventMessageSchema } from '../intake/stored-event.js';
import { type MessageOrigin, recordArrivals } from '../watermark/sender-rows.js';
import { BatchIngestor, InvalidBatchError } from './batch-ingestor.js';
import { batchLine, loadBatch } from './batch-sql.js';
import { DeadLetterService } from './dead-letter.service.js';

const MAX_LINGER_MS = 3000;
/** Checking this much holds the event loop for a few milliseconds. */
const CHECKED_AT_ONCE = { maxWeight: 250_000, maxItems: 200 };

type EventMessage = Message & MessageOrigin & { readonly version: number };

/** Takes events from the queue into Parquet. A message is acknowledged only once its events are committed. */
@Injectable()
export class EventConsumer implements Consumer, OnApplicationBootstrap {
  readonly queue = EVENT_QUEUE;
  readonly formatVersion = Math.max(...eventMessageSchema.shape.version.values);
  readonly slots = 1;
  readonly batchSize = 2000;
  readonly batchCharacters = 25_000_000;
  /** Set by the upgrades. It brings a batch that has messages of an earlier format to the current one. */
  upgradeBatch: ((session: Session) => Promise<unknown>) | undefined;
  private lastBatchMs = 0;
  private readonly added: Counter;

  constructor(
    private readonly consumers: ConsumerRunner,
    private readonly ingestor: BatchIngestor,
    private readonly deadLetters: DeadLetterService,
    private readonly duckDb: DuckDb,
    private readonly scratch: ScratchSpace,
    private readonly sql: Sql,
    private readonly clock: Clock,
    metrics: Metrics,
  ) {
    this.added = metrics.counter('events_ingested_total', 'Events from the queue that were new.');
  }

  onApplicationBootstrap(): void {
    this.consumers.start(this);
  }

  /** A batch's cost is mostly the check against its day. The more that costs, the longer it pays to gather. */
  lingerMs(): number {
    return Math.min(MAX_LINGER_MS, 4 * this.lastBatchMs);
  }

  async handle(messages: Message[], signal: AbortSignal): Promise<void> {
    const startedAt = this.clock.monotonic();
    const readable: EventMessage[] = [];
    for (const some of chunkByWeight(messages, ({ body }) => body.length, CHECKED_AT_ONCE)) {
      for (const message of some) {
        const read = readJson(message.body, eventMessageSchema);
        if (read !== undefined)
          readable.push({ ...message, version: read.version, sender: read.sender, number: read.number });
        else await this.deadLetters.sendToDeadLetterQueue(message, 'it is not a message of events');
      }
      await setImmediate();
    }
    await splitOnFailure(readable, (some) => this.ingest(some, signal), {
      isCausedByItems: (error) =>
        error instanceof InvalidBatchError || error instanceof EngineExitError || isOutOfMemory(error),
      onFailure: (message, error) => {
        // A lack of memory may come of a batch's size, but is no evidence against one message.
        if (!(error instanceof InvalidBatchError)) throw error;
        return this.deadLetters.sendToDeadLetterQueue(message, error);
      },
    });
    this.lastBatchMs = isFullBatch(this, messages) ? 0 : this.clock.monotonic() - startedAt;
  }

  private async ingest(messages: readonly EventMessage[], signal: AbortSignal): Promise<void> {
    await using folder = await this.scratch.folder();
    const path = folder.path('batch');
    // Outside of a string, a line break in JSON is only spacing.
    await writeFile(
      path,
      messages.map(({ body }, number) => batchLine(number, body.replace(/[\r\n]/g, ' '))),
    );
    await this.duckDb.run('ingest', signal, async (session) => {
      await loadBatch(session, path).catch((error: Error) => {
        throw /^(Invalid Input|Conversion|Out of Range) Error/.test(error.message)
          ? new InvalidBatchError(error.message)
          : error;
      });
      if (messages.some(({ version }) => version < this.formatVersion)) await this.upgradeBatch?.(session);
      await this.ingestor.admit(session, async (changes, added) => {
        await this.sql.transaction(async (db) => {
          await changes(db);
          await recordArrivals(db, messages);
        });
        this.added.inc(added);
      });
    });
  }
}
