import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { Gauge } from 'prom-client';
import type { EntityManager } from 'typeorm';
import { CommitConflictError } from '#catalog';
import { Clock, HOUR_MS, chunkByWeight, splitOnFailure } from '#core';
import { type Lease, LeaseLostError, Leases, Log, Metrics, TaskRunner, isOutage } from '#runtime';
import { Sql, hasRow } from '#sql';
import type { FileConsumer } from './file-consumer.js';
import { FileConsumers, leaseFor } from './file-consumers.js';
import { type UnreadFile, UnreadFileRow, keyOf, unreadFiles } from './unread-files.js';

/** Workers that share a consumer's files each take the first of this many that no other has. */
const FILES_TO_CHOOSE_FROM = 32;
const FIRST_RETRY_MS = 1000;
const MAX_RETRY_MS = HOUR_MS;

/** A file that keeps failing is tried less and less often. */
function retryDelayMs(failures: number): number {
  return Math.min(MAX_RETRY_MS, FIRST_RETRY_MS * 2 ** (failures - 1));
}

/** Feeds each consumer its unread files, under a lease. A file that fails alone is set aside, and the others go on. */
@Injectable()
export class FileDispatcher implements OnApplicationBootstrap {
  private readonly setAside: Gauge;

  constructor(
    private readonly consumers: FileConsumers,
    private readonly leases: Leases,
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly clock: Clock,
    private readonly log: Log,
    metrics: Metrics,
  ) {
    this.setAside = metrics.gauge('files_set_aside', 'Event files that a consumer has failed to read.', [
      'consumer',
    ]);
  }

  async onApplicationBootstrap(): Promise<void> {
    await this.consumers.assertAllKnown();
    for (const consumer of this.consumers.all) {
      const { name, pollMs, delayMs = 0 } = consumer;
      let isEnrolled = false;
      let lastPassAt = -Infinity;
      this.tasks.onWorkers({ name: `consume-files-${name}`, intervalMs: pollMs }, async (signal) => {
        if (!isEnrolled) await this.consumers.enrol(consumer);
        isEnrolled = true;
        const now = this.clock.now();
        if (Math.abs(now - lastPassAt) < delayMs) return;
        while (!signal.aborted && (await this.offerNext(consumer, now, signal))) lastPassAt = now;
      });
    }
  }

  /** Has a consumer read these files at once, for a caller that holds its lease and cannot wait for its next pass. */
  async offerNow(consumer: FileConsumer, lease: Lease): Promise<void> {
    const unread = await this.sql.run((db) => inOrder(db, consumer).andWhere('u.failures = 0').getMany());
    for (const batch of inBatches(consumer, unread)) await this.offer(consumer, batch, lease);
  }

  /** False if there is nothing to read that another worker is not reading. */
  private async offerNext(consumer: FileConsumer, passAt: number, signal: AbortSignal): Promise<boolean> {
    const names = (await this.findDue(consumer, passAt)).map((unread) => leaseFor(consumer, unread));
    for (const name of new Set(names)) {
      await using lease = await this.leases.take(name, { signal });
      if (lease === undefined) continue;
      // Looked up again, since the lease's last holder may have read some in the meantime.
      const due = (await this.findDue(consumer, passAt)).filter(
        (unread) => leaseFor(consumer, unread) === name,
      );
      await this.offer(consumer, inBatches(consumer, due)[0] ?? [], lease);
      return true;
    }
    return false;
  }

  private async findDue(consumer: FileConsumer, passAt: number): Promise<UnreadFile[]> {
    const { name, batch, delayMs } = consumer;
    const now = this.clock.now();
    return this.sql.run(async (db) => {
      if (!(await hasRow(db, 'unread_files WHERE consumer = ?', [name]))) {
        this.setAside.set({ consumer: name }, 0);
        return [];
      }
      const failed = await unreadFiles(db, name).andWhere('u.failures > 0').getMany();
      this.setAside.set({ consumer: name }, failed.length);
      const waiting = inOrder(db, consumer).andWhere('u.failures = 0');
      if (delayMs !== undefined) waiting.andWhere('ABS(u.since - :passAt) >= :delayMs', { passAt, delayMs });
      const due = await waiting.limit(Math.max(batch.files, FILES_TO_CHOOSE_FROM)).getMany();
      // One at a time, and ahead of the others, which under load never run out.
      const retried = failed.find(({ since, failures }) => Math.abs(now - since) >= retryDelayMs(failures));
      return retried === undefined ? due : [retried];
    });
  }

  private offer(consumer: FileConsumer, batch: readonly UnreadFile[], lease: Lease): Promise<void> {
    const consume = (some: readonly UnreadFile[]): Promise<unknown> =>
      consumer.consume({
        files: some.map(({ file }) => file),
        position: some[0]?.position ?? 0,
        lease,
        commit: (change, resumeAt) =>
          lease.commit(async (db) => {
            await change?.(db);
            await recordReading(db, consumer, some, resumeAt);
          }),
      });
    return splitOnFailure(batch, consume, {
      isCausedByItems: (error) =>
        !lease.signal.aborted &&
        !isOutage(error) &&
        !(error instanceof CommitConflictError || error instanceof LeaseLostError),
      onFailure: async (unread, err) => {
        this.log.warn({ err, consumer: consumer.name, key: unread.file.key }, 'an event file was set aside');
        const failed = { failures: unread.failures + 1, since: this.clock.now() };
        await lease.commit((db) => db.update(UnreadFileRow, keyOf(unread), failed));
      },
    });
  }
}

function inOrder(db: EntityManager, { name, order }: FileConsumer): ReturnType<typeof unreadFiles> {
  return unreadFiles(db, name).orderBy(
    order === 'newest' ? { 'u.version': 'DESC', 'f.day': 'DESC' } : { 'f.firstAt': 'ASC' },
  );
}

function inBatches({ batch }: FileConsumer, unread: readonly UnreadFile[]): UnreadFile[][] {
  return chunkByWeight(unread, ({ file }) => file.events, {
    maxWeight: batch.events ?? Infinity,
    maxItems: batch.files,
  });
}

async function recordReading(
  db: EntityManager,
  { reads }: FileConsumer,
  batch: readonly UnreadFile[],
  resumeAt: number | undefined,
): Promise<void> {
  const { affected } = await (resumeAt === undefined
    ? db.delete(UnreadFileRow, batch.map(keyOf))
    : db.update(UnreadFileRow, batch.map(keyOf), { position: resumeAt, failures: 0 }));
  // No event may be taken twice. Any other consumer's file may have been retired while it was read.
  if (reads === 'events' && affected !== batch.length) throw new CommitConflictError();
}
