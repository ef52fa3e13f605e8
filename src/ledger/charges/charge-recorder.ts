import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Catalogs, CommitConflictError } from '#catalog';
import { DuckDb } from '#duckdb';
import { Sql } from '#sql';
import { type FileBatch, type FileConsumer, FileConsumers } from '../../events/index.js';
import { lastBatch, nextBatch } from '../books/ledger-counters.js';
import { Bookkeeper, type ChargeSum } from '../books/bookkeeper.js';
import { LEDGER_CONSUMER } from './charge.js';
import { ChargeCatalog } from './charge-catalog.js';
import { ALL_HASHES } from './charge-file.js';
import { ChargeStore } from './charge-store.js';
import { ACCEPTED_SPEND_CONDITION, type ChargeAmendment, loadCharges } from './event-charges.js';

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
  amend: ChargeAmendment | undefined;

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
      await loadCharges(session, paths, batch);
      await this.amend?.(session, paths);
      return {
        file: await this.store.write(session, 'charges', ALL_HASHES),
        sums: await session.query<ChargeSum>(
          `SELECT campaign_id AS campaignId, day, split_part(charge, ':', 1) AS writer, advertiser_id AS advertiserId,
                  sum(micros) AS accepted, sum(if(credited, 0, micros)) AS charged,
                  count(*) FILTER (NOT credited)::DOUBLE AS charges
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
