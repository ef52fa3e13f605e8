import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { type Consumer, ConsumerRunner, type Message, QueueClient, parseNotification } from '#aws';
import { forEachDespiteFailures } from '#runtime';
import { PersonalDataRegistry } from '../personal-data.js';
import { ErasureGate } from './erasure-gate.js';
import {
  SWEEP_QUEUE,
  firstDelaySeconds,
  nextDelaySeconds,
  scheduleSweep,
  sweepMessageSchema,
} from './sweep-messages.js';

/**
 * Deletes the writes to DynamoDB that began before an erasure and landed after it, whatever became of their writers.
 * An item can only be found by its user's id, which no store may keep. So the ids wait in a delayed message, which is
 * sent again after each sweep until no such write can land any more.
 */
@Injectable()
export class LateWriteSweeper implements Consumer, OnApplicationBootstrap {
  readonly queue = SWEEP_QUEUE;
  readonly slots = 1;
  readonly batchSize = 10;

  constructor(
    private readonly registry: PersonalDataRegistry,
    private readonly gate: ErasureGate,
    private readonly consumers: ConsumerRunner,
    private readonly queues: QueueClient,
  ) {}

  onApplicationBootstrap(): void {
    this.consumers.start(this);
  }

  /** Starts the sweeps for the users of a pass that is about to end. */
  follow(userIds: readonly string[]): Promise<void> {
    return scheduleSweep(this.queues, userIds, firstDelaySeconds(userIds.length));
  }

  async handle(messages: Message[], signal: AbortSignal): Promise<void> {
    const sweeps = messages.flatMap((message) => parseNotification(message, sweepMessageSchema) ?? []);
    const named = sweeps.flatMap(({ userIds }) => userIds);
    const erasedUntil = await this.gate.erasedAmong('user', named);
    await forEachDespiteFailures(erasedUntil.size === 0 ? [] : this.registry.stores, async (store) =>
      store.eraseLateWrites?.({ userIds: [...erasedUntil.keys()], erasedUntil, signal }),
    );
    for (const { userIds, waitedSeconds } of sweeps) {
      const delaySeconds = nextDelaySeconds(waitedSeconds);
      if (delaySeconds !== undefined) await scheduleSweep(this.queues, userIds, delaySeconds, waitedSeconds);
    }
  }
}
