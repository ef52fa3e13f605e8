import { basename } from 'node:path';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { type EntityManager, In, IsNull, LessThan } from 'typeorm';
import { Clock, HOUR_MS, MINUTE_MS, chunk } from '#core';

import { Settings, TaskRunner } from '#runtime';
import { ROWS_PER_STATEMENT, Sql } from '#sql';
import { FileStore, OrphanSweeper } from '#storage';
import { catalogVersion, filesAt, nextCatalogVersion, retireFiles } from './catalog.js';
import { EventDayRow, type EventFile, EventFileRow } from './file-rows.js';
import { EVENT_FOLDER, dayOf, eventsKey, manifestKey } from './layout.js';
import { closeVersions, unpinEndedJobs } from './pinned-versions.js';

/** For readers that pin no version: direct queries, ingestion, and engines that have read a manifest. */
const RETIRED_GRACE_MS = HOUR_MS;

/** Keeps the stored files in step with the catalog: manifests, retention, and deleting what nobody needs. */
@Injectable()
export class FileMaintenance implements OnApplicationBootstrap {
  constructor(
    private readonly files: FileStore,
    private readonly orphans: OrphanSweeper,
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  onApplicationBootstrap(): void {
    const { retentionDays } = this.settings;
    const every = (name: string, intervalMs: number, task: () => Promise<void>): void =>
      this.tasks.onOneWorker({ name, intervalMs }, task);
    every('write-manifests', 5000, () => this.writeManifests());
    every('delete-retired-files', MINUTE_MS, () => this.deleteRetired());
    if (retentionDays !== undefined)
      every('retire-old-events', HOUR_MS, () => this.retireOlderThan(retentionDays));
    this.orphans.sweep(EVENT_FOLDER, listedFiles);
  }

  /** Ends the grace of retired files. Reports that have pinned them, activity and the ledger are still waited for. */
  async makeDue(files: readonly EventFile[]): Promise<void> {
    for (const some of chunk(files, ROWS_PER_STATEMENT))
      await this.sql.run((db) =>
        db.update(
          EventFileRow,
          some.map(({ id }) => id),
          { retiredAt: 0 },
        ),
      );
  }

  /** Answers whether all the files that were made due are gone. */
  async deleteDue(): Promise<boolean> {
    await this.writeManifests();
    await this.deleteRetired();
    return !(await this.sql.run((db) => db.existsBy(EventFileRow, { retiredAt: 0 })));
  }

  private async writeManifests(): Promise<void> {
    const stale = await this.sql.run((db) =>
      db.createQueryBuilder(EventDayRow, 'd').where('d.manifestIn < d.changedIn').getMany(),
    );
    for (const { day } of stale) {
      const version = await this.sql.run(catalogVersion);
      const live = await this.sql.run((db) => filesAt(db, version, { first: day, last: day }));
      const urls = live.map((file) => `${this.files.url(eventsKey(file))}\n`).sort();
      await (urls.length === 0
        ? this.files.delete([manifestKey(day)])
        : this.files.writeText(manifestKey(day), urls.join('')));
      // Even if that lowers it: a slower worker has then overwritten a newer manifest, which is due again.
      await this.sql.run((db) => db.update(EventDayRow, { day }, { manifestIn: version }));
    }
  }

  private async retireOlderThan(days: number): Promise<void> {
    const where = { retiredIn: IsNull(), day: LessThan(dayOf(this.clock.now()) - days) };
    const expired = await this.sql.run((db) => db.findBy(EventFileRow, where));
    for (const files of chunk(expired, ROWS_PER_STATEMENT)) {
      await this.sql.transaction(async (db) =>
        retireFiles(db, await nextCatalogVersion(db), files, this.clock.now()),
      );
    }
  }

  private async deleteRetired(): Promise<void> {
    await this.sql.run(unpinEndedJobs);
    const before = this.clock.now() - RETIRED_GRACE_MS;
    const oldest = await this.sql.transaction((db) => closeVersions(db, before));
    for (;;) {
      const unneeded = await this.sql.run((db) =>
        db
          .createQueryBuilder(EventFileRow, 'f')
          .innerJoin(EventDayRow, 'd', 'd.day = f.day AND d.manifestIn >= f.retiredIn')
          .where('f.retiredAt < :before AND f.retiredIn <= :oldest', { before, oldest })
          .andWhere('f.activityFrom IS NULL AND f.spendsFrom IS NULL')
          .andWhere(
            'NOT EXISTS (SELECT 1 FROM pinned_versions h WHERE h.version >= f.addedIn AND h.version < f.retiredIn)',
          )
          .limit(ROWS_PER_STATEMENT)
          .getMany(),
      );
      if (unneeded.length === 0) return;
      await this.files.delete(unneeded.map(eventsKey));
      await this.sql.run((db) =>
        db.delete(
          EventFileRow,
          unneeded.map(({ id }) => id),
        ),
      );
    }
  }
}

export async function listedFiles(db: EntityManager, keys: string[]): Promise<string[]> {
  const listed = await db.findBy(EventFileRow, { id: In(keys.map((key) => basename(key, '.parquet'))) });
  return listed.map(eventsKey);
}
