import { Injectable, type OnApplicationBootstrap, type OnModuleInit } from '@nestjs/common';
import { IsNull, Not } from 'typeorm';
import { CommitConflictError, DamagedFileError } from '#catalog';
import { DAY_MS, MINUTE_MS, errorMessage } from '#core';
import { type Lease, LeaseLostError, Leases, Metrics, TaskRunner, isOutage } from '#runtime';
import { Sql } from '#sql';
import { FileStore, isDiskFull } from '#storage';
import {
  type FileBatch,
  type FileConsumer,
  FileConsumers,
  FileDispatcher,
  unreadFiles,
} from '../../events/index.js';
import { PersonalDataRegistry } from '../../privacy/index.js';
import { NumbersExhaustedError } from './dictionary.js';
import { DictionaryCatalog, IndexCatalog } from './index-catalogs.js';
import { INDEX_CONSUMER, INDEX_LEASE, DictionaryFileRow, readDictionaryFiles } from './index-rows.js';
import { IndexWriter } from './index-writer.js';

/** Keeps the index in step with the event files. All of it can be deleted, and is then made again. */
@Injectable()
export class Indexer implements FileConsumer, OnModuleInit, OnApplicationBootstrap {
  readonly name = INDEX_CONSUMER;
  readonly reads = 'files';
  /** So that sessions are numbered in order of time. */
  readonly order = 'oldest';
  /** Each batch reads the dictionaries once, and its ids must fit in memory. */
  readonly batch = { files: 500, events: 5_000_000 };
  readonly pollMs = 2500;
  /** Most new files are merged away sooner than this. */
  readonly delayMs = MINUTE_MS;
  private unindexedEvents = 0;

  constructor(
    private readonly writer: IndexWriter,
    private readonly indexes: IndexCatalog,
    private readonly dictionaries: DictionaryCatalog,
    private readonly consumers: FileConsumers,
    private readonly dispatcher: FileDispatcher,
    private readonly leases: Leases,
    private readonly files: FileStore,
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly privacy: PersonalDataRegistry,
    metrics: Metrics,
  ) {
    metrics.observedGauge(
      'events_unindexed',
      'Events that have no index yet, as a worker last saw it.',
      () => this.unindexedEvents,
    );
  }

  onModuleInit(): void {
    this.consumers.register(this);
    this.privacy.register({
      name: 'event-index',
      holdsSessions: true,
      erase: ({ signal }) => this.erase(signal),
    });
  }

  onApplicationBootstrap(): void {
    this.tasks.onWorkers({ name: 'count-unindexed', intervalMs: 5000 }, async () => {
      const sum = await this.sql.run((db) =>
        unreadFiles(db, this.name).select('SUM(f.events)', 'events').getRawOne<{ events: string | null }>(),
      );
      this.unindexedEvents = Number(sum?.events);
    });
    this.tasks.onOneWorker({ name: 'prune-dictionaries', intervalMs: DAY_MS }, async ({ signal }) => {
      await using lease = await this.leases.take(INDEX_LEASE, { signal });
      // Failing makes the task due again in a minute.
      if (lease === undefined) throw new LeaseLostError(INDEX_LEASE);
      await this.prune(lease);
    });
  }

  async consume(batch: FileBatch): Promise<void> {
    try {
      await this.writer.add(batch);
    } catch (error) {
      const isIndexDamaged =
        error instanceof DamagedFileError && !batch.files.some(({ id }) => id === error.file.id);
      if (!isIndexDamaged && !(error instanceof NumbersExhaustedError)) throw error;
      await this.dictionaries.startAfresh(
        batch.lease,
        isIndexDamaged ? error.message : 'its numbers have run out',
      );
    }
  }

  /** By now the erasure has deleted every event file that held the users, so their ids are unused in the dictionaries. */
  private async erase(signal: AbortSignal): Promise<boolean> {
    await using lease = await this.leases.take(INDEX_LEASE, { signal });
    if (lease === undefined) return false;
    try {
      await this.indexes.deleteRetired();
      // First, so that the other users in the rewritten files keep their numbers, and few dictionary files change.
      if ((await this.sql.run(readDictionaryFiles)).length > 0) await this.dispatcher.offerNow(this, lease);
      await this.prune(lease);
    } catch (error) {
      if (error instanceof LeaseLostError || error instanceof CommitConflictError) return false;
      if (!isDiskFull(error)) throw error;
      // Deleting all of it needs no room.
      await this.dictionaries.startAfresh(
        lease,
        'it does not fit on the disk of the worker that must erase from it',
      );
    }
    await this.dictionaries.endGrace(
      await this.sql.run((db) => db.findBy(DictionaryFileRow, { retiredAt: Not(IsNull()) })),
    );
    // Only the lease's holder stores dictionary files, so one that is not listed was left by a crash.
    await this.files.delete((await this.dictionaries.unlistedFiles()).map(({ key }) => key));
    return await this.dictionaries.deleteRetired();
  }

  /** A damaged index must not hold up an erasure, and is dropped. A killed process gets a second try. */
  private async prune(lease: Lease, triesLeft: number = 2): Promise<void> {
    try {
      await this.writer.prune(lease);
    } catch (error) {
      if (lease.signal.aborted || isOutage(error)) throw error;
      await (triesLeft > 1
        ? this.prune(lease, triesLeft - 1)
        : this.dictionaries.startAfresh(lease, errorMessage(error)));
    }
  }
}
