import { Injectable, Module } from '@nestjs/common';
import pLimit from 'p-limit';
import { IsNull, type ObjectType } from 'typeorm';
import { Clock } from '#core';
import { Log, RuntimeModule, TaskRunner } from '#runtime';
import { Sql } from '#sql';
import { ChecksumError, FileCache, FileStore, OrphanSweeper, StorageModule, isMissingFile } from '#storage';
import { type CatalogFile, type CatalogRow, DamagedFileError, assertIntact } from './catalog-row.js';
import { DamagedFiles } from './damaged-files.js';

const OPENED_AT_ONCE = 8;

/** Gives listed files' paths on this instance's disk. The files stay there until this is disposed. */
export interface PinnedFiles extends Disposable {
  /** Rejects with a `DamagedFileError` rather than give a file that is not as it was written. */
  paths(files: readonly CatalogFile[]): Promise<string[]>;
}

/** What can be done with any catalog, whatever its files hold. */
export interface RegisteredCatalog {
  readonly entity: ObjectType<CatalogRow>;
  readonly folder: string;
  discard(files: readonly CatalogFile[]): Promise<void>;
}

/** Brings a file of an earlier release to the current format, and answers its row as it is then. */
export type FileUpgrade = (file: CatalogFile, catalog: RegisteredCatalog) => Promise<CatalogFile>;

/** Opens the files of every catalog, and gives the catalogs the services that they share. */
@Injectable()
export class Catalogs {
  /** Set by the upgrade jobs. Through it, no reader ever meets an earlier format. */
  upgrade: FileUpgrade = (file) => Promise.resolve(file);
  private readonly registered: RegisteredCatalog[] = [];

  constructor(
    readonly cache: FileCache,
    readonly files: FileStore,
    readonly orphans: OrphanSweeper,
    readonly sql: Sql,
    readonly tasks: TaskRunner,
    readonly clock: Clock,
    readonly damaged: DamagedFiles,
    private readonly log: Log,
  ) {}

  get all(): readonly RegisteredCatalog[] {
    return this.registered;
  }

  register(catalog: RegisteredCatalog): void {
    this.registered.push(catalog);
  }

  pin(): PinnedFiles {
    const copies = this.cache.pin();
    const opening = pLimit(OPENED_AT_ONCE);
    const open = async (listed: CatalogFile): Promise<string> => {
      try {
        return await copies.path(
          listed.checksum === null ? await this.upgrade(listed, this.catalogOf(listed)) : listed,
        );
      } catch (error) {
        throw isDamage(error) && (await this.reportDamage(listed)) ? new DamagedFileError(listed) : error;
      }
    };
    return {
      async paths(files) {
        assertIntact(files);
        return opening.map(files, open);
      },
      [Symbol.dispose]() {
        opening.clearQueue();
        copies[Symbol.dispose]();
      },
    };
  }

  /** Sets a file aside for its catalog to repair. False if the file is gone because it was due to be deleted. */
  async reportDamage({ id, key }: CatalogFile): Promise<boolean> {
    const { entity } = this.catalogOf({ key });
    const row = await this.sql.run(async (db) => {
      await db.update(entity, { id, damagedAt: IsNull() }, { damagedAt: this.clock.now() });
      return db.findOneBy(entity, { id });
    });
    // An erasure deletes retired files at once, without waiting for readers.
    if (row === null || row.retiredAt === 0) return false;
    this.log.error({ key }, 'a stored file is missing or damaged, and has been set aside');
    return true;
  }

  /** Whether a file that was found damaged now matches its checksum. A good copy on this instance does not count. */
  async isWhole(file: CatalogFile): Promise<boolean> {
    this.cache.forget(file.key);
    using copies = this.cache.pin();
    try {
      await copies.path(file.checksum === null ? await this.upgrade(file, this.catalogOf(file)) : file);
      return true;
    } catch (error) {
      if (isDamage(error)) return false;
      throw error;
    }
  }

  private catalogOf({ key }: Pick<CatalogFile, 'key'>): RegisteredCatalog {
    const catalog = this.registered.find(({ folder }) => key.startsWith(`${folder}/`));
    if (catalog === undefined) throw new Error(`No catalog has the folder of ${key}.`);
    return catalog;
  }
}

function isDamage(error: unknown): boolean {
  return error instanceof ChecksumError || isMissingFile(error);
}

@Module({
  imports: [RuntimeModule, StorageModule],
  providers: [Catalogs, DamagedFiles],
  exports: [Catalogs, DamagedFiles],
})
export class CatalogModule {}
