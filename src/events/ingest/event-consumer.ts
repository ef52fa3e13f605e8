import { writeFile } from 'node:fs/promises';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { Counter } from 'prom-client';
import { type Consumer, ConsumerRunner, type Message, isFullBatch } from '#aws';
import { Clock, chunkByWeight, splitOnFailure } from '#core';
import { DuckDb, EngineExitError, type Session, isOutOfMemory } from '#duckdb';
import { Metrics } from '#runtime';
import { Sql } from '#sql';
import { ScratchSpace } from '#storage';
import { EVENT_QUEUE } from '../intake/event-publisher.js';
import { MESSAGE_VERSION } from '../intake/stored-event.js';
import { recordArrivals, recordWaiting } from '../watermark/sender-rows.js';
import { BatchIngestor, InvalidBatchError } from './batch-ingestor.js';
import { batchLine, loadBatch, loadCharges } from './batch-sql.js';
import { dropFencedCharges } from './charge-fence.js';
import { DeadLetterService } from './dead-letter.service.js';
import type { MessageHeader } from './message-check.js';
import { MessageChecker } from './message-checker.js';

const MAX_LINGER_MS = 3000;
/** About 3,000 spends a second. A quicker stream of them lengthens each wait, until it is the longest. */
const CHARGE_CHARACTERS_PER_MS = 200;
/** Encoding this much holds the event loop for under a millisecond. */
const WRITTEN_AT_ONCE = { maxWeight: 250_000 };

type EventMessage = Message & MessageHeader;

/** Takes events from the queue into Parquet. A message is acknowledged only once its events are committed. */
@Injectable()
export class EventConsumer implements Consumer, OnApplicationBootstrap {
  readonly queue = EVENT_QUEUE;
  readonly formatVersion = MESSAGE_VERSION;
  readonly slots = 1;
  readonly batchSize = 2000;
  readonly batchCharacters = 25_000_000;
  /** Set by the upgrades. It brings a batch that has messages of an earlier format to the current one. */
  upgradeBatch: ((session: Session, oldestVersion: number) => Promise<unknown>) | undefined;
  private nextLingerMs = 0;
  private readonly added: Counter;
  private readonly fenced: Counter;

  constructor(
    private readonly consumers: ConsumerRunner,
    private readonly checker: MessageChecker,
    private readonly ingestor: BatchIngestor,
    private readonly deadLetters: DeadLetterService,
    private readonly duckDb: DuckDb,
    private readonly scratch: ScratchSpace,
    private readonly sql: Sql,
    private readonly clock: Clock,
    metrics: Metrics,
  ) {
    this.added = metrics.counter('events_ingested_total', 'Events from the queue that were new.');
    this.fenced = metrics.counter(
      'charges_fenced_total',
      'Charges dropped because their data folder had been settled.',
    );
  }

  onApplicationBootstrap(): void {
    this.consumers.start(this);
  }

  lingerMs(): number {
    return this.nextLingerMs;
  }

  onWaiting(messages: readonly Message[]): Promise<void> {
    return this.sql.run((db) => recordWaiting(db, messages), { synced: false });
  }

  async handle(messages: Message[], signal: AbortSignal): Promise<void> {
    const startedAt = this.clock.monotonic();
    const readable: EventMessage[] = [];
    const headers = await this.checker.check(messages.map(({ body }) => body));
    for (const [index, message] of messages.entries()) {
      const header = headers[index];
      if (header !== undefined) readable.push({ ...message, ...header });
      else await this.deadLetters.sendToDeadLetterQueue(message, 'it is not a message of events');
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
    this.nextLingerMs = isFullBatch(this, messages)
      ? 0
      : lingerAfter(readable, this.clock.monotonic() - startedAt);
  }

  private async ingest(messages: readonly EventMessage[], signal: AbortSignal): Promise<void> {
    await using folder = await this.scratch.folder();
    const paths = { events: folder.path('events'), charges: folder.path('charges') };
    const hasCharges = messages.some(({ holds }) => holds === 'charges');
    await writeFile(paths.events, batchText(messages, 'events'));
    if (hasCharges) await writeFile(paths.charges, batchText(messages, 'charges'));
    await this.duckDb.run('ingest', signal, async (session) => {
      const load = async (): Promise<void> => {
        await loadBatch(session, paths.events);
        if (hasCharges) await loadCharges(session, paths.charges);
      };
      await load().catch((error: Error) => {
        throw /^(Invalid Input|Conversion|Out of Range) Error/.test(error.message)
          ? new InvalidBatchError(error.message)
          : error;
      });
      const oldestVersion = Math.min(...messages.map(({ version }) => version));
      if (oldestVersion < MESSAGE_VERSION) await this.upgradeBatch?.(session, oldestVersion);
      const fence = await dropFencedCharges(session, this.sql, messages);
      await this.ingestor.admit(session, async (changes, added) => {
        await this.sql.transaction(async (db) => {
          await changes(db);
          await fence.assertCurrent(db);
          await recordArrivals(db, messages);
        });
        this.added.inc(added);
        this.fenced.inc(fence.dropped);
      });
    });
  }
}

/**
 * Much of a batch's cost does not depend on its size, so the more it cost, the longer it pays to gather. Under heavy
 * spend each batch also costs a pass of the ledger and more merging, while requests need the processor.
 */
function lingerAfter(messages: readonly EventMessage[], batchMs: number): number {
  const charges = messages.filter(({ holds }) => holds === 'charges');
  const characters = charges.reduce((sum, { body }) => sum + body.length, 0);
  return Math.min(MAX_LINGER_MS, Math.max(4 * batchMs, characters / CHARGE_CHARACTERS_PER_MS));
}

/** The file of one kind of message, in pieces that are made only as they are written. */
function* batchText(messages: readonly EventMessage[], kind: EventMessage['holds']): Generator<string> {
  // Outside of a string, a line break in JSON is only spacing.
  const oneLine = (body: string): string => body.replaceAll('\n', ' ').replaceAll('\r', ' ');
  const numbered = messages.entries().filter(([, { holds }]) => holds === kind);
  for (const some of chunkByWeight(numbered, ([, { body }]) => body.length, WRITTEN_AT_ONCE))
    yield some.map(([number, { body }]) => batchLine(number, oneLine(body))).join('');
}
