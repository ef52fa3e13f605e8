import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { type EntityManager, IsNull } from 'typeorm';
import { type RegisteredCatalog, type CatalogFile, Catalogs } from '#catalog';
import { DuckDb, type Session } from '#duckdb';
import { TaskRunner } from '#runtime';
import { Sql, currentValue } from '#sql';
import { ChecksumError, FileCache, ScratchSpace, assertNotSwept, checksumOf } from '#storage';
import { EventCatalog, FileConsumers, PARQUET_OPTIONS, scanEvents, scanParquet } from '../../events/index.js';
import { HISTORY_IMPORTS } from '../../history/index.js';
import { type LastErasure, outdatedRows, upgradedColumns } from './event-file-format.js';

/** Migration 0017 sets it. */
const LAST_ERASURE_COUNTER = 'erased-unmarked-until';

/** What DuckDB says of bytes that are not Parquet, as opposed to its own lack of memory or disk. */
const UNREADABLE = /^(Invalid Input Error|Invalid Error|IO Error: Could not read)/;

/**
 * Gives a catalog's file from release 0.1.0 or 0.2.0 its checksum, before any reader sees it. An event file with
 * outdated rows is first written again, with the same rows in the same order, so that its row in the catalog still holds.
 *
 * Instances may race on one file. Each stores its copy under a key of its own, and the first to record one wins.
 */
@Injectable()
export class FileUpgrader {
  private readonly underWay = new Map<string, Promise<CatalogFile>>();

  constructor(
    private readonly events: EventCatalog,
    private readonly consumers: FileConsumers,
    private readonly cache: FileCache,
    private readonly scratch: ScratchSpace,
    private readonly duckDb: DuckDb,
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    catalogs: Catalogs,
  ) {
    catalogs.upgrade = (file, catalog) => this.upgradeOnce(file, catalog);
  }

  /** A dashboard's panels all ask for the same files at once, and share the work. */
  private upgradeOnce(file: CatalogFile, catalog: RegisteredCatalog): Promise<CatalogFile> {
    const upgrading =
      this.underWay.get(file.key) ??
      this.upgrade(file, catalog).finally(() => this.underWay.delete(file.key));
    this.underWay.set(file.key, upgrading);
    return upgrading;
  }

  private async upgrade(file: CatalogFile, catalog: RegisteredCatalog): Promise<CatalogFile> {
    const findUpgraded = async (): Promise<CatalogFile | undefined> => {
      const row = await this.sql.run((db) => db.findOneBy(catalog.entity, { id: file.id }));
      return row?.checksum ? row : undefined;
    };
    const known = await findUpgraded();
    if (known !== undefined) return known;
    // A failure does not count if another instance has upgraded the file, whose old copy may then be gone.
    const failure = await this.record(file, catalog).catch((error: unknown) => error);
    const upgraded = await findUpgraded();
    if (upgraded !== undefined) return upgraded;
    if (failure instanceof ChecksumError) this.cache.forget(file.key);
    throw failure ?? new ChecksumError(file.key);
  }

  private async record(file: CatalogFile, catalog: RegisteredCatalog): Promise<void> {
    using copies = this.cache.pin();
    const path = await copies.path(file);
    const erasure = await this.sql.run(lastErasure);
    const [rows, isOutdated] =
      catalog.folder === this.events.folder
        ? [scanEvents('$path'), outdatedRows(erasure)]
        : [scanParquet('$path'), 'false'];
    const stored = await this.duckDb.run('upgrade', this.tasks.signal, async (session) =>
      (await hasRows(session, file, path, rows, isOutdated))
        ? this.rewrite(session, file, path, erasure)
        : { key: file.key, checksum: await checksumOf(path) },
    );
    const isRewritten = stored.key !== file.key;
    const isFirst = await this.sql.transaction(async (db) => {
      await assertNotSwept(db, catalog.folder, [stored.key]);
      const { affected } = await db.update(catalog.entity, { id: file.id, checksum: IsNull() }, stored);
      if (affected === 1 && isRewritten) await this.consumers.offerAgain(db, 'manifests', [file.id]);
      return affected === 1;
    });
    if (isRewritten && !isFirst) await catalog.discard([{ ...file, ...stored }]);
  }

  private async rewrite(
    session: Session,
    file: CatalogFile,
    path: string,
    erasure: LastErasure,
  ): Promise<Pick<CatalogFile, 'key' | 'checksum'>> {
    await using folder = await this.scratch.folder();
    const output = folder.path('events');
    await session.query(
      `COPY (SELECT ${upgradedColumns(erasure)} FROM ${scanEvents('$path')}) TO $output (${PARQUET_OPTIONS}, PRESERVE_ORDER true)`,
      { path, output },
    );
    const key = file.key.replace(/\.parquet$/, `.${randomBytes(4).toString('hex')}.parquet`);
    return { key, checksum: await this.cache.store(key, output) };
  }
}

async function lastErasure(db: EntityManager): Promise<LastErasure> {
  const endedAt = await currentValue(db, LAST_ERASURE_COUNTER);
  const later = await db.query<{ id: string }[]>('SELECT id FROM jobs WHERE kind = ? AND createdAt > ?', [
    HISTORY_IMPORTS,
    endedAt,
  ]);
  return { endedAt, laterImportIds: later.map(({ id }) => id) };
}

/** Rejects for a file that cannot be read, so that damage from before the upgrade does not get a checksum. */
async function hasRows(
  session: Session,
  file: CatalogFile,
  path: string,
  rows: string,
  condition: string,
): Promise<boolean> {
  try {
    // The hashes only make DuckDB decode every value.
    const select = `SELECT bool_or(${condition}) AS has_rows, max(hash(COLUMNS(*))) FROM ${rows}`;
    const [found] = await session.query<{ has_rows: boolean | null }>(select, { path });
    return found?.has_rows === true;
  } catch (error) {
    throw UNREADABLE.test((error as Error).message) ? new ChecksumError(file.key) : error;
  }
}
