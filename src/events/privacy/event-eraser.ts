import { Injectable, type OnModuleInit } from '@nestjs/common';
import { IsNull, Not } from 'typeorm';
import { BulkWriter, Dynamo, deletionOf, ifTableMissing, readPartitions } from '#aws';
import { Catalogs } from '#catalog';
import { Clock } from '#core';
import { DuckDb, type Session } from '#duckdb';
import { Sql } from '#sql';
import { FileCache, FileStore } from '#storage';
import { type Erasure, PersonalDataRegistry, tombstoneSalt } from '../../privacy/index.js';
import { activityTables, expiredActivityTables } from '../activity/activity-table.js';
import { lockCatalog } from '../files/catalog.js';
import { EventCatalog } from '../files/event-catalog.js';
import { queryFiles } from '../files/file-queries.js';
import { FileRewriter, rewriteOf } from '../files/file-rewriter.js';
import { type EventFile, EventFileRow } from '../files/file-rows.js';
import { scanParquet } from '../files/layout.js';
import { ANONYMISED } from './anonymise.js';
import { EventExporter } from './event-exporter.js';

const HOLDS_USER = 'user_id IN (FROM erased)';
/** S3 gives a file's time to the second, by its own clock. */
const CLOCK_MARGIN_MS = 5000;

/** Takes users out of the event files and their activity. The events stay. */
@Injectable()
export class EventEraser implements OnModuleInit {
  constructor(
    private readonly registry: PersonalDataRegistry,
    private readonly exporter: EventExporter,
    private readonly rewriter: FileRewriter,
    private readonly catalog: EventCatalog,
    private readonly duckDb: DuckDb,
    private readonly catalogs: Catalogs,
    private readonly cache: FileCache,
    private readonly files: FileStore,
    private readonly dynamo: Dynamo,
    private readonly writer: BulkWriter,
    private readonly sql: Sql,
    private readonly clock: Clock,
  ) {}

  onModuleInit(): void {
    this.registry.register({
      name: 'events',
      erase: (erasure) => this.rewriteFiles(erasure),
      export: (userId, signal) => this.exporter.read(userId, signal),
    });
    this.registry.register({ name: 'retired-events', erase: () => this.catalog.deleteRetired() });
    // Last, since activity is copied from files until they are deleted.
    this.registry.register({ name: 'activity', erase: (erasure) => this.deleteActivity(erasure) });
  }

  private async rewriteFiles({ userIds, startedAt, signal }: Erasure): Promise<boolean> {
    // Waits for a batch that is committing, and had not heard of this pass. Later ones have.
    await this.sql.transaction(lockCatalog);
    const salt = await this.sql.run(tombstoneSalt);
    const replaced = Object.entries(ANONYMISED).map(
      ([column, value]) => `if(${HOLDS_USER}, ${value}, ${column}) AS ${column}`,
    );
    const select = `SELECT * REPLACE (${replaced.join(', ')}) FROM ${scanParquet('$inputs')}`;
    await this.duckDb.run('import', signal, async (session) => {
      await session.query('CREATE TEMP TABLE erased AS SELECT unnest($userIds) AS user_id', { userIds });
      const holdsUser = new Map<string, boolean>();
      const holding = async (files: readonly EventFile[]): Promise<EventFile[]> => {
        const unread = files.filter(({ id }) => !holdsUser.has(id));
        for (const { id } of unread) holdsUser.set(id, false);
        const found = await queryFiles(
          session,
          this.catalogs,
          unread,
          `SELECT DISTINCT filename FROM ${scanParquet('$paths')} WHERE ${HOLDS_USER}`,
          {},
        );
        for (const { file } of found) holdsUser.set(file.id, true);
        return files.filter(({ id }) => holdsUser.get(id));
      };
      await this.rewriter.replace(
        session,
        async () => ({
          rewrites: (
            await holding(await this.sql.run((db) => db.findBy(EventFileRow, { retiredIn: IsNull() })))
          ).map((file) => rewriteOf(file, select, { salt })),
        }),
        async (change) => {
          await this.sql.transaction(change);
        },
      );
      const retired = await holding(
        await this.sql.run((db) => db.findBy(EventFileRow, { retiredIn: Not(IsNull()) })),
      );
      await this.catalog.endGrace(retired);
      await this.deleteUnlisted(session, startedAt);
    });
    return true;
  }

  /**
   * Files that a crash left before the pass began. One that is still waiting for its commit will meet a conflict, if it
   * holds the user. A newer file may hold the user's new events, and is left alone.
   */
  private async deleteUnlisted(session: Session, startedAt: number): Promise<void> {
    for (const { key, modifiedAt } of await this.catalog.unlistedFiles()) {
      if (!key.endsWith('.parquet') || modifiedAt >= startedAt - CLOCK_MARGIN_MS) continue;
      using copies = this.cache.pin();
      const [found] = await session.query(
        `SELECT 1 FROM ${scanParquet('$path')} WHERE ${HOLDS_USER} LIMIT 1`,
        {
          path: await copies.path({ key, checksum: null }),
        },
      );
      if (found !== undefined) await this.files.delete([key]);
    }
  }

  private async deleteActivity({ userIds, signal }: Erasure): Promise<boolean> {
    // One month more than is read, since a table is dropped some hours after it expires.
    for (const table of [
      ...activityTables(this.clock.now()),
      ...expiredActivityTables(this.clock.now()).slice(0, 1),
    ]) {
      const items = await readPartitions(this.dynamo, table, userIds, signal).catch(ifTableMissing([]));
      await this.writer.write(
        table.name,
        items.flat().map((item) => deletionOf(table, item)),
        signal,
      );
    }
    return true;
  }
}
