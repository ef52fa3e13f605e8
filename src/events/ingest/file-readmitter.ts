import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Catalogs } from '#catalog';
import { Clock } from '#core';
import { DuckDb } from '#duckdb';
import { type Lease, TaskRunner } from '#runtime';
import { Sql } from '#sql';
import { EventCatalog } from '../files/event-catalog.js';
import type { EventFile } from '../files/file-rows.js';
import { scanWholeEvents } from '../files/layout.js';
import { BatchIngestor } from './batch-ingestor.js';
import { ERASURE_COLUMNS } from './batch-sql.js';

/**
 * Brings back a damaged file that someone has restored. Ingestion went on without it, so some of its events may have
 * been sent and stored again since. The file therefore enters as a new batch would, and loses those.
 */
@Injectable()
export class FileReadmitter implements OnApplicationBootstrap {
  constructor(
    private readonly catalog: EventCatalog,
    private readonly catalogs: Catalogs,
    private readonly ingestor: BatchIngestor,
    private readonly duckDb: DuckDb,
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly clock: Clock,
  ) {}

  onApplicationBootstrap(): void {
    this.tasks.upkeep({ name: 'readmit-event-files', rounds: 4 }, async (lease) => {
      for (const file of await this.sql.run((db) => this.catalog.findDamaged(db)))
        if (file.retiredAt === null && (await this.catalogs.isWhole(file))) await this.readmit(file, lease);
    });
  }

  private async readmit(file: EventFile, lease: Lease): Promise<void> {
    using pinned = this.catalogs.pin();
    const paths = await pinned.paths([{ ...file, damagedAt: null }]);
    await this.duckDb.run('import', lease.signal, async (session) => {
      await session.query(
        `CREATE TEMP TABLE batch AS
         SELECT row_number() OVER () AS ordinal, ${file.day} AS day, ${this.clock.now()} AS sent_ms, ${ERASURE_COLUMNS}, *
         FROM ${scanWholeEvents('$paths')}`,
        { paths },
      );
      await this.ingestor.admit(session, (changes) => lease.commit(changes), file);
    });
  }
}
