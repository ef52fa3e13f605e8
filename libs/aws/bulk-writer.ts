import type { WriteRequest } from '@aws-sdk/client-dynamodb';
import { Injectable } from '@nestjs/common';
import pLimit from 'p-limit';
import { Clock, chunk } from '#core';
import { Settings, pause } from '#runtime';
import { Dynamo, type Item } from './dynamo.js';
import { WRITES_PER_BATCH, writeBatch } from './dynamo-batches.js';
import { RateLimiter } from './rate-limiter.js';

const CALLS_IN_FLIGHT = 16;

export interface WriteProgress {
  /** Every write before this one is done. */
  written: number;
  writeUnits: number;
}

/** Bulk writes to DynamoDB, which together stay under this worker's ceiling. */
@Injectable()
export class BulkWriter {
  private readonly pace: RateLimiter;

  constructor(
    private readonly dynamo: Dynamo,
    private readonly clock: Clock,
    settings: Settings,
  ) {
    this.pace = new RateLimiter(settings.importWritesPerSecond);
  }

  /** Goes on from `progress`, and keeps it up to date. It settles only when none of its calls is under way. */
  async write(
    table: string,
    writes: WriteRequest[],
    signal: AbortSignal,
    progress: WriteProgress = { written: 0, writeUnits: 0 },
  ): Promise<void> {
    const batches = chunk(writes.slice(progress.written), WRITES_PER_BATCH);
    const finished = new Set<number>();
    const failed = new AbortController();
    const stop = AbortSignal.any([signal, failed.signal]);
    const queue = batches.entries();
    let firstUnfinished = 0;
    const drain = async (): Promise<void> => {
      for (const [index, batch] of queue) {
        await this.waitForRoom(batch.length, stop);
        const units = await writeBatch(this.dynamo, this.dynamo.table(table), batch, stop);
        progress.writeUnits += units;
        finished.add(index);
        while (finished.delete(firstUnfinished)) progress.written += batches[firstUnfinished++]?.length ?? 0;
      }
    };
    await Promise.all(
      Array.from({ length: CALLS_IN_FLIGHT }, () => drain().catch((error: unknown) => failed.abort(error))),
    );
    failed.signal.throwIfAborted();
  }

  /** For writes with a condition, which a batch cannot have. */
  async writeEach(
    items: readonly Item[],
    signal: AbortSignal,
    write: (item: Item) => Promise<unknown>,
  ): Promise<void> {
    await pLimit(CALLS_IN_FLIGHT).map(items, async (item) => {
      await this.waitForRoom(1, signal);
      signal.throwIfAborted();
      await write(item);
    });
  }

  private async waitForRoom(writes: number, signal: AbortSignal): Promise<void> {
    const waitMs = this.pace.reserve(writes, this.clock.monotonic());
    if (waitMs > 0) await pause(waitMs, signal);
  }
}
