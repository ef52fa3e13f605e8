import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { chunkByWeight } from '#core';
import { DuckDb } from '#duckdb';
import { TaskRunner, isOutage } from '#runtime';
import { Sql } from '#sql';
import { FileCache } from '#storage';
import {
  ACCEPTED_SPEND_CONDITION,
  CommitConflictError,
  type EventFile,
  REPEATED_SPEND,
  eventsKey,
  filesWithUnreadSpends,
  ignoreCommitConflict,
  markSpendsRead,
  scanEvents,
} from '../../events/index.js';
import { lastBatch, nextBatch } from '../books/ledger-counters.js';
import { Bookkeeper, type ChargeSum } from '../books/bookkeeper.js';
import { RECENT_WINDOW_MS, REPEAT_WINDOW_MS } from './charge.js';
import { ALL_HASHES, ChargeFileRow, HASH_SQL } from './charge-file.js';
import { ChargeStore } from './charge-store.js';

/** Bounds one batch's memory, and the daily totals that its transaction changes. */
const BATCH_LIMITS = { maxWeight: 1_000_000, maxItems: 20 };

/** Merging a patch leaves its nulls out. */
const DIMENSIONS_SQL = `CASE WHEN device <> 'unknown' OR url IS NOT NULL OR category IS NOT NULL THEN
  json_merge_patch('{}', json_object('device', device, 'domain', domain, 'url', url, 'category', category))::VARCHAR END`;

/**
 * Copies spends from committed event files into the ledger. Ingestion has removed redeliveries, so each charge is seen
 * once, and the files of earlier releases enter the same way as new ones.
 */
@Injectable()
export class ChargeRecorder implements OnApplicationBootstrap {
  constructor(
    private readonly books: Bookkeeper,
    private readonly store: ChargeStore,
    private readonly duckDb: DuckDb,
    private readonly cache: FileCache,
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
  ) {}

  onApplicationBootstrap(): void {
    this.tasks.onOneWorker({ name: 'record-charges', intervalMs: 1000 }, async ({ signal }) => {
      while (!signal.aborted) {
        const waiting = await this.sql.run((db) => filesWithUnreadSpends(db, BATCH_LIMITS.maxItems + 1));
        const [files, more] = chunkByWeight(waiting, ({ events }) => events, BATCH_LIMITS);
        if (files !== undefined) await this.recordOrIsolate(files, signal);
        if (more === undefined) return;
      }
    });
  }

  /** One damaged file must not hold up the newer ones. */
  private async recordOrIsolate(files: readonly EventFile[], signal: AbortSignal): Promise<void> {
    try {
      await this.record(files, signal).catch(ignoreCommitConflict);
    } catch (error) {
      if (files.length === 1 || isOutage(error)) throw error;
      for (const file of files) await this.recordOrIsolate([file], signal);
    }
  }

  private async record(sources: readonly EventFile[], signal: AbortSignal): Promise<void> {
    using pinned = this.cache.pin();
    const paths = await pinned.paths(sources.map(eventsKey));
    const batch = (await this.sql.run(lastBatch)) + 1;
    const { file, sums } = await this.duckDb.run('ledger', signal, async (session) => {
      // Only version 0.1 left `accepted_ms` out, and marked the repeats that it had credited.
      await session.query(
        `CREATE TEMP TABLE charges AS
         SELECT ${HASH_SQL} AS hash, * FROM (
           SELECT campaign_id, id AS spend_id, charge, micros, budget_day AS day, at_ms, coalesce(e.accepted_ms, at_ms) AS accepted_ms,
                  if(e.accepted_ms IS NULL, ${RECENT_WINDOW_MS}, ${REPEAT_WINDOW_MS})::BIGINT AS window_ms,
                  type = '${REPEATED_SPEND}' AS credited, ${DIMENSIONS_SQL} AS dimensions, $batch AS batch
           FROM ${scanEvents('$paths')} e WHERE ${ACCEPTED_SPEND_CONDITION})`,
        { paths, batch },
      );
      return {
        file: await this.store.write(session, 'charges', ALL_HASHES),
        sums: await session.query<ChargeSum>(
          `SELECT campaign_id AS campaignId, day, split_part(charge, ':', 1) AS writer,
                  sum(micros) AS accepted, sum(if(credited, 0, micros)) AS charged
           FROM charges GROUP BY ALL`,
        ),
      };
    });
    await this.sql.transaction(async (db) => {
      if ((await nextBatch(db)) !== batch) throw new CommitConflictError();
      await markSpendsRead(db, sources);
      if (file !== undefined) await db.insert(ChargeFileRow, file);
      await this.books.bookCharges(db, sums, batch);
    });
  }
}
