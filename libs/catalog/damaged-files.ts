import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { Gauge } from 'prom-client';
import type { EntityManager } from 'typeorm';
import { Metrics, TaskRunner } from '#runtime';
import { Sql } from '#sql';
import type { CatalogFile } from './catalog-row.js';

const COUNT_MS = 5000;

export type DamagedFile = Pick<CatalogFile, 'key' | 'damagedAt'>;

/** Further writes for the transaction that gives a file up. */
export type Recording = (db: EntityManager) => Promise<unknown>;

/** Whatever keeps a folder of files, and records in SQL which of them are damaged. */
export interface FileKeeper<File extends DamagedFile = DamagedFile> {
  readonly folder: string;
  findDamaged(db: EntityManager): Promise<File[]>;
  /** Whether a file that was found damaged now matches its checksums. */
  isWhole(file: File): Promise<boolean>;
  /** Gives a file up for good, so that whatever waits for it goes on. */
  abandon(file: File, record: Recording): Promise<void>;
}

/** The damaged files of every kind. */
@Injectable()
export class DamagedFiles implements OnApplicationBootstrap {
  private readonly keepers: FileKeeper[] = [];
  private readonly gauge: Gauge;

  constructor(
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    metrics: Metrics,
  ) {
    this.gauge = metrics.gauge('damaged_files', 'Stored files that are missing or fail their checksum.', [
      'folder',
    ]);
  }

  register(keeper: FileKeeper): void {
    this.keepers.push(keeper);
  }

  onApplicationBootstrap(): void {
    this.tasks.onWorkers({ name: 'count-damaged-files', intervalMs: COUNT_MS }, async () => {
      for (const [{ folder }, files] of await this.byKeeper()) this.gauge.set({ folder }, files.length);
    });
  }

  async find(): Promise<DamagedFile[]> {
    return (await this.byKeeper()).flatMap(([, files]) => files);
  }

  /** Answers those of the keys whose files were still damaged, and have been given up. */
  async abandon(keys: readonly string[], recordingOf: (key: string) => Recording): Promise<string[]> {
    const abandoned: string[] = [];
    for (const [keeper, files] of await this.byKeeper())
      for (const file of files) {
        if (!keys.includes(file.key) || (await keeper.isWhole(file))) continue;
        await keeper.abandon(file, recordingOf(file.key));
        abandoned.push(file.key);
      }
    return abandoned;
  }

  private byKeeper(): Promise<[FileKeeper, DamagedFile[]][]> {
    return this.sql.run(async (db) => {
      const found: [FileKeeper, DamagedFile[]][] = [];
      for (const keeper of this.keepers) found.push([keeper, await keeper.findDamaged(db)]);
      return found;
    });
  }
}
