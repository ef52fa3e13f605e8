import { Injectable } from '@nestjs/common';
import type { Gauge } from 'prom-client';
import { z } from 'zod';
import { Clock, readJson } from '#core';
import { Log, Metrics, Settings, TaskRunner, backoffMs, pause } from '#runtime';
import { LONG_POLL_SECONDS, MAX_BATCH_MESSAGES, type Message, QueueClient } from './queue-client.js';

const HEARTBEATS_PER_LEASE = 3;
const DEPTH_INTERVAL_MS = 15_000;
const RECEIVES_AT_ONCE = 4;
/** SQS answers a long poll well within this time if the queue has any message. */
const IDLE_AFTER_MS = 1000;
/** How long a newer release's message is hidden before any worker is offered it again. */
const DEFERRAL_SECONDS = 15;

const versionedSchema = z.object({ version: z.int() });

export interface Consumer {
  readonly queue: string;
  /**
   * The newest format that it reads, 1 unless given. A message names its own in the field `version`, or else is in
   * format 1. A newer one stays in the queue for a newer worker, and never reaches `handle`.
   */
  readonly formatVersion?: number;
  /** Calls of `handle` that may be under way at once on one worker. */
  readonly slots: number;
  /** Messages for one call: up to 10, or else a backlog is gathered until it has about as many. */
  readonly batchSize: number;
  /** Or until their bodies are about this long together. */
  readonly batchCharacters?: number;
  /** How long to let more messages arrive after the first. */
  lingerMs?(): number;
  /** Hears of messages that stay in the queue: every few seconds while they are held, after a failure, and when deferred. */
  onWaiting?(messages: readonly Message[]): Promise<unknown>;
  /** The messages are acknowledged if it resolves, and delivered again if it rejects. */
  handle(messages: Message[], signal: AbortSignal): Promise<void>;
}

/** Feeds queues to their consumers, on instances whose role includes `worker`. */
@Injectable()
export class ConsumerRunner {
  private readonly depth: Gauge;
  /** The slots whose long poll is under way. */
  private readonly waitingSlots = new Set<{ readonly queue: string; readonly since: number }>();

  constructor(
    private readonly queues: QueueClient,
    private readonly tasks: TaskRunner,
    private readonly settings: Settings,
    private readonly clock: Clock,
    private readonly log: Log,
    metrics: Metrics,
  ) {
    this.depth = metrics.gauge('queue_messages', 'Messages waiting or being worked on.', ['queue']);
  }

  start(consumer: Consumer): void {
    this.watchDepth(consumer.queue);
    if (!this.settings.runsWorkers) return;
    for (let slot = 0; slot < consumer.slots; slot++) this.tasks.keep(this.loop(consumer));
  }

  /** In every role, since a queue's depth matters most when no worker is left to report it. */
  watchDepth(queue: string): void {
    this.tasks.every({ name: `measure-${queue}`, intervalMs: DEPTH_INTERVAL_MS }, async () => {
      this.depth.set({ queue }, await this.queues.depth(queue));
    });
  }

  /**
   * Whether this worker has been waiting in vain for the queue's messages. Only then can it tell that a message which
   * has not come is lost, and not behind a backlog.
   */
  isIdle(queue: string): boolean {
    const before = this.clock.monotonic() - IDLE_AFTER_MS;
    return this.waitingSlots.values().some((slot) => slot.queue === queue && slot.since <= before);
  }

  private async loop(consumer: Consumer): Promise<void> {
    const { signal } = this.tasks;
    for (let failures = 0; !signal.aborted;) {
      if (await this.tasks.attempt(`consume-${consumer.queue}`, () => this.consumeBatch(consumer)))
        failures = 0;
      else await pause(backoffMs(failures++, 100, 3000), signal);
    }
  }

  private async consumeBatch(consumer: Consumer): Promise<void> {
    const { queue, batchSize } = consumer;
    const { signal } = this.tasks;
    // Short, and extended while the work goes on: what a killed worker held, or what its abandoned long poll
    // went on to receive, comes back within seconds.
    const { briefLeaseMs } = this.settings;
    const visibilitySeconds = briefLeaseMs / 1000;
    const receive = (max: number, waitSeconds: number): Promise<Message[]> =>
      this.queues.receive(queue, { max, waitSeconds, visibilitySeconds, signal });

    const slot = { queue, since: this.clock.monotonic() };
    this.waitingSlots.add(slot);
    let messages = await receive(batchSize, LONG_POLL_SECONDS).finally(() => this.waitingSlots.delete(slot));
    if (messages.length === 0) return;
    // A worker that cannot say what it holds lets it go to the others.
    const keep = async (): Promise<void> => {
      await consumer.onWaiting?.(messages);
      await this.queues.hide(queue, messages, visibilitySeconds);
    };
    // A missed heartbeat costs a repeated delivery and nothing more.
    const heartbeat = setInterval(
      () => void keep().catch(() => undefined),
      briefLeaseMs / HEARTBEATS_PER_LEASE,
    );
    try {
      if (consumer.lingerMs) await pause(consumer.lingerMs(), signal);
      let latest = [messages];
      while (latest.every(({ length }) => length > 0) && !isFullBatch(consumer, messages)) {
        const waitSeconds = gatherWaitSeconds(latest);
        latest = await Promise.all(
          Array.from({ length: RECEIVES_AT_ONCE }, () => receive(batchSize, waitSeconds)),
        );
        messages.push(...latest.flat());
      }
      messages = await this.deferNewer(consumer, messages);
      if (messages.length > 0) await consumer.handle(messages, signal);
    } catch (error) {
      void consumer.onWaiting?.(messages).catch(() => undefined);
      throw error;
    } finally {
      clearInterval(heartbeat);
    }
    await this.queues.acknowledge(queue, messages);
  }

  /** Answers the messages that the consumer can read. */
  private async deferNewer(consumer: Consumer, messages: Message[]): Promise<Message[]> {
    const { queue, formatVersion = 1 } = consumer;
    const { newer = [], readable = [] } = Object.groupBy(messages, ({ body }) =>
      isNewerThan(formatVersion, body) ? 'newer' : 'readable',
    );
    if (newer.length === 0) return readable;
    this.log.warn({ queue, messages: newer.length }, 'left messages for a newer release');
    await consumer.onWaiting?.(newer);
    // If this fails, they only come back sooner.
    await this.queues.hide(queue, newer, DEFERRAL_SECONDS).catch(() => undefined);
    return readable;
  }
}

/**
 * A poll that does not wait asks only some of SQS's servers, and can be empty in spite of a backlog. So one that follows
 * a full reply waits. Waiting always would delay every batch, and let a steady trickle keep it open.
 */
function gatherWaitSeconds(latestReplies: readonly Message[][]): number {
  return latestReplies.some(({ length }) => length === MAX_BATCH_MESSAGES) ? 1 : 0;
}

function isNewerThan(formatVersion: number, body: string): boolean {
  // Spares the usual message, which can be large, a second parse.
  if (body.startsWith(`{"version":${formatVersion},`)) return false;
  return (readJson(body, versionedSchema)?.version ?? 1) > formatVersion;
}

export function isFullBatch(
  { batchSize, batchCharacters = Infinity }: Consumer,
  messages: readonly Message[],
): boolean {
  return (
    messages.length >= batchSize ||
    messages.reduce((sum, { body }) => sum + body.length, 0) >= batchCharacters
  );
}

/** Reads a message that only points at a SQL row. One that cannot be read is no loss: the row's owner sends another. */
export function parseNotification<Notification>(
  message: Message | undefined,
  schema: z.ZodType<Notification>,
): Notification | undefined {
  return readJson(message?.body ?? '', schema);
}
