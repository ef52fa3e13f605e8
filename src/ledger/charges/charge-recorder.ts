import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Catalogs, CommitConflictError } from '#catalog';
import { DuckDb, type Session } from '#duckdb';
import { Sql } from '#sql';
import {
  DIMENSIONS_JSON,
  type FileBatch,
  type FileConsumer,
  FileConsumers,
  scanEvents,
} from '../../events/index.js';
import { lastBatch, nextBatch } from '../books/ledger-counters.js';
import { Bookkeeper, type ChargeSum } from '../books/bookkeeper.js';
import { LEDGER_CONSUMER, REPEAT_WINDOW_MS } from './charge.js';
import { ChargeCatalog } from './charge-catalog.js';
import { ALL_HASHES, HASH_SQL } from './charge-file.js';
import { ChargeStore } from './charge-store.js';

/** Which rows are spends that an instance accepted, in DuckDB's SQL. */
const ACCEPTED_SPEND_CONDITION = 'budget_day IS NOT NULL';

/** Copies spends from committed event files into the ledger. Ingestion has removed redeliveries, so each is seen once. */
@Injectable()
export class ChargeRecorder implements FileConsumer, OnModuleInit {
  readonly name = LEDGER_CONSUMER;
  readonly reads = 'events';
  readonly subjectColumn = 'campaign_id';
  readonly order = 'newest';
  /** Bounds one batch's memory, and the daily totals that its transaction changes. */
  readonly batch = { files: 20, events: 1_000_000 };
  readonly pollMs = 1000;
  /** Set by an upgrade, to correct the table `charges` for spends that were accepted under earlier rules. */
  amend: ((session: Session, paths: readonly string[]) => Promise<void>) | undefined;

  constructor(
    private readonly consumers: FileConsumers,
    private readonly books: Bookkeeper,
    private readonly store: ChargeStore,
    private readonly catalog: ChargeCatalog,
    private readonly catalogs: Catalogs,
    private readonly duckDb: DuckDb,
    private readonly sql: Sql,
  ) {}

  onModuleInit(): void {
    this.consumers.register(this);
  }

  wants(): string {
    return ACCEPTED_SPEND_CONDITION;
  }

  async consume({ files, lease: { signal }, commit }: FileBatch): Promise<void> {
    using pinned = this.catalogs.pin();
    const paths = await pinned.paths(files);
    const batch = (await this.sql.run(lastBatch)) + 1;
    const { file, sums } = await this.duckDb.run('ledger', signal, async (session) => {
      // `accepted_ms` is an optional field of an event. A spend without it was accepted when it happened.
      await session.query(
        `CREATE TEMP TABLE charges AS
         SELECT ${HASH_SQL} AS hash, * FROM (
           SELECT campaign_id, id AS spend_id, charge, micros, budget_day AS day, at_ms, coalesce(e.accepted_ms, at_ms) AS accepted_ms,
                  ${REPEAT_WINDOW_MS}::BIGINT AS window_ms, false AS credited, ${DIMENSIONS_JSON} AS dimensions, $batch AS batch
           FROM ${scanEvents('$paths')} e WHERE ${ACCEPTED_SPEND_CONDITION})`,
        { paths, batch },
      );
      await this.amend?.(session, paths);
      return {
        file: await this.store.write(session, 'charges', ALL_HASHES),
        sums: await session.query<ChargeSum>(
          `SELECT campaign_id AS campaignId, day, split_part(charge, ':', 1) AS writer,
                  sum(micros) AS accepted, sum(if(credited, 0, micros)) AS charged
           FROM charges GROUP BY ALL`,
        ),
      };
    });
    await commit(async (db) => {
      if ((await nextBatch(db)) !== batch) throw new CommitConflictError();
      if (file !== undefined) await this.catalog.add(db, [file]);
      await this.books.bookCharges(db, sums, batch);
    });
  }
}
