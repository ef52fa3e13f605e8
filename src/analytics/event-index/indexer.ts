import { Injectable, type OnApplicationBootstrap, type OnModuleInit } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { Clock, DAY_MS, HOUR_MS, MINUTE_MS, chunk, errorMessage } from '#core';

import { type Lease, LeaseLostError, Leases, Log, Metrics, TaskRunner, isOutage } from '#runtime';
import { ROWS_PER_STATEMENT, Sql } from '#sql';
import { FileStore, isDiskFull } from '#storage';
import { type EventFile, EventFileRow, countEvents } from '../../events/index.js';
import { PersonalDataRegistry } from '../../privacy/index.js';
import { NumbersExhaustedError } from './dictionary.js';
import { planBatches } from './index-plan.js';
import { IndexRow, PartRow, commitToIndex, readParts } from './index-rows.js';
import { IndexWriter } from './index-writer.js';
import { INDEX_FOLDER, indexKey, partKeys } from './layout.js';

/** Most new files are merged away sooner than this. */
const WAIT_MS = MINUTE_MS;

/** Keeps the index in step with the event files. All of it can be deleted, and is then made again. */
@Injectable()
export class Indexer implements OnModuleInit, OnApplicationBootstrap {
  /** When each file that has no index was first seen. */
  private waiting = new Map<string, number>();
  private unindexedEvents = 0;
  /** Files that could not be indexed even alone, until the next check. Panels read their events. */
  private readonly setAside = new Set<string>();
  private checkedAt = -Infinity;
  private lastBatchAt = -Infinity;

  constructor(
    private readonly writer: IndexWriter,
    private readonly leases: Leases,
    private readonly files: FileStore,
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly privacy: PersonalDataRegistry,
    private readonly clock: Clock,
    private readonly log: Log,
    metrics: Metrics,
  ) {
    metrics.observedGauge(
      'events_unindexed',
      'Events that have no index yet, as a worker last saw it.',
      () => this.unindexedEvents,
    );
  }

  onModuleInit(): void {
    this.privacy.register({ name: 'event-index', erase: ({ signal }) => this.erase(signal) });
  }

  onApplicationBootstrap(): void {
    this.tasks.onWorkers({ name: 'index-events', intervalMs: 5000 }, (signal) => this.pass(signal));
  }

  private async pass(signal: AbortSignal): Promise<void> {
    const now = this.clock.now();
    const hasPassed = (since: number, ms: number): boolean => Math.abs(now - since) >= ms;
    const unindexed = await this.unindexed();
    this.waiting = new Map(unindexed.map(({ id }) => [id, this.waiting.get(id) ?? now]));
    const due = hasPassed(this.lastBatchAt, WAIT_MS)
      ? unindexed.filter(({ id }) => hasPassed(this.waiting.get(id) ?? now, WAIT_MS))
      : [];
    const isCheckDue = hasPassed(this.checkedAt, HOUR_MS);
    if (due.length === 0 && !isCheckDue) return;
    await using lease = await this.leases.take('event-index');
    if (lease === undefined) return;
    if (isCheckDue) {
      this.setAside.clear();
      await this.check(lease);
    }
    if (due.length > 0) this.lastBatchAt = now;
    await this.index(lease, due, signal);
    const pruning = isCheckDue ? await this.leases.take('prune-dictionaries') : undefined;
    await pruning?.release(DAY_MS);
    const isPruneDue = pruning !== undefined;
    if (isPruneDue) await this.prune(lease, signal);
    // Both leave many dictionary parts behind.
    if (isPruneDue || planBatches(due).length > 1) await this.check(lease);
    if (isCheckDue) this.checkedAt = now;
  }

  /** The events' own part has deleted every file that held the users. */
  private async erase(signal: AbortSignal): Promise<boolean> {
    await using lease = await this.leases.take('event-index');
    if (lease === undefined) return false;
    try {
      // First, so that the others in the rewritten files keep their numbers, and few parts change.
      const hasEntries = await this.sql.run((db) => db.exists(PartRow));
      await this.check(lease);
      if (hasEntries) await this.index(lease, await this.unindexed(), signal);
      await this.prune(lease, signal);
    } catch (error) {
      if (error instanceof LeaseLostError) return false;
      if (!isDiskFull(error)) throw error;
      // Deleting all of it needs no room.
      await this.startAfresh(lease, 'it does not fit on the disk of the worker that must erase from it');
    }
    await this.check(lease);
    return true;
  }

  /** A damaged index must not hold up an erasure. A killed process gets a second try. */
  private async prune(lease: Lease, signal: AbortSignal, triesLeft: number = 2): Promise<void> {
    try {
      await this.writer.prune(lease, signal);
    } catch (error) {
      if (passesByItself(error, signal)) throw error;
      await (triesLeft > 1
        ? this.prune(lease, signal, triesLeft - 1)
        : this.startAfresh(lease, errorMessage(error)));
    }
  }

  private async index(lease: Lease, files: readonly EventFile[], signal: AbortSignal): Promise<void> {
    for (const batch of planBatches(files)) {
      // Another worker may have come first, or compaction.
      const stillDue = new Set((await this.unindexed()).map(({ id }) => id));
      await this.addWhatFits(
        lease,
        batch.filter(({ id }) => stillDue.has(id)),
        signal,
      );
    }
  }

  private async addWhatFits(lease: Lease, files: readonly EventFile[], signal: AbortSignal): Promise<void> {
    const [first] = files;
    if (first === undefined) return;
    try {
      await this.writer.add(lease, files, signal);
    } catch (error) {
      if (error instanceof NumbersExhaustedError)
        return void (await this.startAfresh(lease, 'its numbers have run out'));
      if (passesByItself(error, signal)) throw error;
      if (files.length === 1) {
        this.log.warn({ err: error, file: first.id }, 'an event file could not be indexed');
        return void this.setAside.add(first.id);
      }
      for (const half of chunk(files, Math.ceil(files.length / 2)))
        await this.addWhatFits(lease, half, signal);
    }
  }

  /** Oldest first, so that sessions are numbered in order of time. */
  private async unindexed(): Promise<EventFile[]> {
    const files = await this.sql.run((db) =>
      db
        .createQueryBuilder(EventFileRow, 'f')
        .where('f.retiredIn IS NULL AND NOT EXISTS (SELECT 1 FROM event_indexes i WHERE i.fileId = f.id)')
        .orderBy('f.firstAt')
        .getMany(),
    );
    this.unindexedEvents = countEvents(files);
    return files.filter(({ id }) => !this.setAside.has(id));
  }

  /** Makes the rows and the stored files agree, and drops the indexes of event files that are gone. */
  private async check(lease: Lease): Promise<void> {
    const stored = new Set(
      (await Array.fromAsync(this.files.list(`${INDEX_FOLDER}/`))).map(({ key }) => key),
    );
    if (!(await this.sql.run(readParts)).flatMap(partKeys).every((key) => stored.has(key)))
      await this.startAfresh(lease, 'a dictionary file is missing');
    await commitToIndex(lease, async (db) => {
      await db
        .createQueryBuilder()
        .delete()
        .from(IndexRow)
        .where('fileId NOT IN (SELECT id FROM event_files)')
        .execute();
      const lost = (await db.find(IndexRow)).filter(({ id }) => !stored.has(indexKey(id)));
      for (const some of chunk(lost, ROWS_PER_STATEMENT))
        await db.delete(
          IndexRow,
          some.map(({ fileId }) => fileId),
        );
    });
    const listed = await this.sql.run(listedKeys);
    await this.files.delete([...stored.difference(listed)]);
  }

  private startAfresh(lease: Lease, reason: string): Promise<unknown> {
    this.setAside.clear();
    this.log.warn({ reason }, 'the event index is being made afresh');
    return commitToIndex(lease, async (db) => {
      await db.deleteAll(IndexRow);
      await db.deleteAll(PartRow);
    });
  }
}

async function listedKeys(db: EntityManager): Promise<Set<string>> {
  const indexes = await db.find(IndexRow);
  return new Set([...indexes.map(({ id }) => indexKey(id)), ...(await readParts(db)).flatMap(partKeys)]);
}

function passesByItself(error: unknown, signal: AbortSignal): boolean {
  return signal.aborted || error instanceof LeaseLostError || isOutage(error);
}
