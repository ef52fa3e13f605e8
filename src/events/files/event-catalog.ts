import { Injectable } from '@nestjs/common';
import pLimit from 'p-limit';
import { type EntityManager, IsNull, LessThan, type SelectQueryBuilder } from 'typeorm';
import { Catalog, type CatalogFile, Catalogs } from '#catalog';
import { DAY_MS, HOUR_MS, chunk } from '#core';
import type { Session } from '#duckdb';
import { type Lease, Settings } from '#runtime';
import { ROWS_PER_STATEMENT, upsertAll } from '#sql';
import { FileConsumers, type WantedBy } from '../consumers/file-consumers.js';
import { scanEvents } from '../fields/index.js';
import { FleetClock } from '../watermark/fleet-clock.js';
import { nextCatalogVersion } from './catalog.js';
import { type EventFile, EventFileRow, UncompactedDayRow } from './file-rows.js';
import { EVENT_FOLDER, dayOf, partitionOf } from './layout.js';
import { closeVersions, unpinEndedJobs } from './pinned-versions.js';

const UPLOADS_AT_ONCE = 8;
/** As many ids as surely fit in a column of JSON. */
const MAX_SUBJECTS = 500;

type Contents = Pick<EventFile, 'day' | 'events' | 'firstAt' | 'lastAt'>;

/** A file that is stored, and not listed yet. */
export interface NewFile extends CatalogFile, Contents {
  readonly wantedBy: WantedBy;
}

/** Writes and changes the list of event files, and tells their consumers. Each change makes a new catalog version. */
@Injectable()
export class EventCatalog extends Catalog<EventFileRow> {
  readonly entity = EventFileRow;
  readonly folder = EVENT_FOLDER;
  /** For readers that pin no version: direct panels, ingestion, and engines that have read a manifest. */
  protected readonly graceMs = HOUR_MS;
  /** Called in the transaction that gives up a live file. */
  onLoss: ((db: EntityManager, file: EventFile) => Promise<void>) | undefined;

  constructor(
    catalogs: Catalogs,
    private readonly consumers: FileConsumers,
    private readonly fleetClock: FleetClock,
    private readonly settings: Settings,
  ) {
    super(catalogs);
  }

  override onApplicationBootstrap(): void {
    super.onApplicationBootstrap();
    const { retentionDays } = this.settings;
    if (retentionDays !== undefined)
      this.catalogs.tasks.onOneWorker({ name: 'retire-old-events', intervalMs: HOUR_MS }, (lease) =>
        this.retireOlderThan(retentionDays, lease),
      );
  }

  /** Stores local Parquet files that each hold events of one day, and notes which consumers want them. */
  async storeAll(session: Session, paths: readonly string[]): Promise<NewFile[]> {
    const now = this.catalogs.clock.now();
    const { all } = this.consumers;
    const subjectLists = all.map((consumer) => {
      const subject = consumer.subjectColumn ?? 'NULL::VARCHAR';
      return `(list(DISTINCT ${subject}) FILTER (${consumer.wants?.(now) ?? 'true'}))[:${MAX_SUBJECTS + 1}]`;
    });
    const described: (Contents & { path: string; subjects: string })[] = [];
    for (const some of chunk(paths, ROWS_PER_STATEMENT))
      described.push(
        ...(await session.query<(typeof described)[number]>(
          `SELECT filename AS path, (min(at_ms) // ${DAY_MS})::INTEGER AS day, count(*)::DOUBLE AS events,
                  min(at_ms)::DOUBLE AS firstAt, max(at_ms)::DOUBLE AS lastAt, to_json([${subjectLists.join(', ')}])::VARCHAR AS subjects
           FROM ${scanEvents('$paths')} GROUP BY filename`,
          { paths: some },
        )),
      );
    return pLimit(UPLOADS_AT_ONCE).map(described, async ({ path, subjects, ...contents }) => {
      const wantedBy = new Map<string, string[] | null>();
      for (const [index, list] of (JSON.parse(subjects) as ((string | null)[] | null)[]).entries()) {
        const isComplete =
          list !== null && list.length <= MAX_SUBJECTS && list.every((subject) => subject !== null);
        if (list !== null) wantedBy.set(all[index]?.name ?? '', isComplete ? (list as string[]) : null);
      }
      return { ...(await this.store(path, 'parquet', partitionOf(contents.day))), ...contents, wantedBy };
    });
  }

  /** Lists a batch that ingestion has checked for repeats. It may stand in for a file whose events had to be checked again. */
  async addBatch(db: EntityManager, files: readonly NewFile[], readmitted?: EventFile): Promise<void> {
    const added = (version: number): Listed[] => files.map((file) => ({ ...file, newestBatch: version }));
    const version = await this.change(db, readmitted ? [readmitted] : [], added, readmitted === undefined);
    if (readmitted) await this.markWhole(db, readmitted);
    const lastBatchAt = this.catalogs.clock.now();
    const days = new Set(files.map(({ day }) => day));
    await upsertAll(
      db,
      UncompactedDayRow,
      [...days].map((day) => ({ day, changedIn: version, lastBatchAt })),
    );
  }

  /** Lists merged or rewritten files in place of live ones, and answers the version in which that happens. */
  rewrite(db: EntityManager, inputs: readonly EventFile[], outputs: readonly Listed[]): Promise<number> {
    return this.change(db, inputs, () => outputs, false);
  }

  protected override async drop(db: EntityManager, file: EventFile): Promise<void> {
    if (file.retiredAt === null) {
      await this.rewrite(db, [file], []);
      await this.onLoss?.(db, file);
    }
    await this.consumers.forget(db, file);
    await super.drop(db, file);
  }

  protected override async keepNeeded(
    db: EntityManager,
    due: SelectQueryBuilder<EventFileRow>,
    retiredBefore: number,
  ): Promise<void> {
    await unpinEndedJobs(db);
    due
      .andWhere('f.retiredIn <= :oldest', { oldest: await closeVersions(db, retiredBefore) })
      .andWhere('NOT EXISTS (SELECT 1 FROM unread_files u WHERE u.fileId = f.id)')
      .andWhere(
        'NOT EXISTS (SELECT 1 FROM pinned_versions p WHERE p.version >= f.addedIn AND p.version < f.retiredIn)',
      );
  }

  /** A live file comes back through ingestion: see `FileReadmitter`. */
  protected override async repair(file: EventFile, lease: Lease): Promise<void> {
    if (file.retiredAt !== null) await super.repair(file, lease);
  }

  private async change(
    db: EntityManager,
    retired: readonly EventFile[],
    addedIn: (version: number) => readonly Listed[],
    hasNewEvents: boolean,
  ): Promise<number> {
    const version = await nextCatalogVersion(db);
    const added = addedIn(version);
    await this.retire(db, retired, { retiredIn: version });
    await this.add(
      db,
      added.map((file) => ({ ...file, addedIn: version, retiredIn: null })),
    );
    await this.consumers.announce(db, { version, added, retired, hasNewEvents });
    return version;
  }

  private async retireOlderThan(days: number, lease: Lease): Promise<void> {
    const { sql } = this.catalogs;
    const where = { retiredIn: IsNull(), day: LessThan(dayOf(await this.fleetClock.readNow()) - days) };
    for (const files of chunk(await sql.run((db) => db.findBy(EventFileRow, where)), ROWS_PER_STATEMENT))
      await lease.commit((db) => this.rewrite(db, files, []));
  }
}

export type Listed = NewFile & Pick<EventFile, 'newestBatch'>;
