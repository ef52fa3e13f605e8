import { randomUUID } from 'node:crypto';
import { basename } from 'node:path';
import { Injectable, type OnApplicationBootstrap, type OnModuleInit } from '@nestjs/common';
import { type EntityManager, In, IsNull, Not, type ObjectType, type SelectQueryBuilder } from 'typeorm';
import { chunk } from '#core';
import { type Lease, LeaseLostError } from '#runtime';
import { ROWS_PER_STATEMENT, findAllIn } from '#sql';
import { type StoredFile, assertNotSwept, giveUpUnlisted } from '#storage';
import { type CatalogFile, type CatalogRow, CommitConflictError } from './catalog-row.js';
import { Catalogs, type RegisteredCatalog } from './catalogs.js';
import type { FileKeeper, Recording } from './damaged-files.js';

/**
 * A list of immutable files, in a SQL table. A file is stored first and listed afterwards, so a reader never meets half
 * of one. A file that is replaced is retired, and deleted once its readers have had time to finish. A subclass names
 * the table and the folder, and is a provider of the module that owns them.
 */
@Injectable()
export abstract class Catalog<Row extends CatalogRow>
  implements RegisteredCatalog, FileKeeper<Row>, OnModuleInit, OnApplicationBootstrap
{
  abstract readonly entity: ObjectType<Row>;
  /** All of the catalog's files are below this folder, and no others. */
  abstract readonly folder: string;
  /** How long a retired file stays, for readers that listed it while it was live. */
  protected abstract readonly graceMs: number;
  /** Whether the files have a checksum in each block, and so need none of the whole. */
  protected readonly hasOwnChecksums: boolean = false;

  constructor(protected readonly catalogs: Catalogs) {}

  onModuleInit(): void {
    this.catalogs.register(this);
    this.catalogs.damaged.register(this);
  }

  onApplicationBootstrap(): void {
    const { tasks, orphans, sql } = this.catalogs;
    tasks.upkeep({ name: `tidy-${this.folder}`, rounds: 4 }, async (lease) => {
      await this.deleteRetired();
      for (const file of await sql.run((db) => this.findDamaged(db))) await this.repair(file, lease);
    });
    orphans.sweep(this.folder, (db, keys) => this.giveUpUnlisted(db, keys));
  }

  /** Stores a local file, which is used up. It counts for nothing until `add` lists it. */
  async store(path: string, extension: string, subfolder?: string): Promise<CatalogFile> {
    const id = randomUUID();
    const key = [this.folder, subfolder, `${id}.${extension}`].filter(Boolean).join('/');
    const checksum = await this.catalogs.cache.store(key, path, this.hasOwnChecksums);
    return { id, key, checksum, retiredAt: null, damagedAt: null };
  }

  async add(db: EntityManager, files: readonly Row[]): Promise<void> {
    await assertNotSwept(
      db,
      this.folder,
      files.flatMap((file) => this.keysOf(file)),
    );
    for (const some of chunk(files, ROWS_PER_STATEMENT)) await db.insert<CatalogRow>(this.entity, some);
  }

  /** Throws a `CommitConflictError` if any of them is no longer live, since the change was then worked out from stale files. */
  async retire(db: EntityManager, files: readonly CatalogFile[], changes: Partial<Row> = {}): Promise<void> {
    const retired = { ...changes, retiredAt: this.catalogs.clock.now() };
    for (const some of chunk(files, ROWS_PER_STATEMENT)) {
      const live = { id: In(some.map(({ id }) => id)), retiredAt: IsNull() };
      if ((await db.update<CatalogRow>(this.entity, live, retired)).affected !== some.length)
        throw new CommitConflictError();
    }
  }

  async replace(db: EntityManager, inputs: readonly Row[], outputs: readonly Row[]): Promise<unknown> {
    await this.retire(db, inputs);
    return this.add(db, outputs);
  }

  /** Deletes stored files that are known not to be listed. */
  discard(files: readonly CatalogFile[]): Promise<void> {
    return this.catalogs.files.delete(files.flatMap((file) => this.keysOf(file)));
  }

  /** Runs the commit that lists new files, and deletes them if it was refused. */
  async commitOrDiscard(files: readonly CatalogFile[], commit: () => Promise<unknown>): Promise<void> {
    try {
      await commit();
    } catch (error) {
      // After any other error the commit may have landed, so the files are left for the sweep to judge.
      if (error instanceof CommitConflictError || error instanceof LeaseLostError) await this.discard(files);
      throw error;
    }
  }

  /** Ends the grace of these retired files, as an erasure must. */
  async endGrace(files: readonly CatalogFile[]): Promise<void> {
    for (const some of chunk(files, ROWS_PER_STATEMENT)) {
      const retired = { id: In(some.map(({ id }) => id)), retiredAt: Not(IsNull()) };
      await this.catalogs.sql.run((db) => db.update<CatalogRow>(this.entity, retired, { retiredAt: 0 }));
    }
  }

  /** Deletes the retired files whose grace is over. Answers whether none is left whose grace was ended early. */
  async deleteRetired(): Promise<boolean> {
    const { sql, clock } = this.catalogs;
    const retiredBefore = clock.now() - this.graceMs;
    for (;;) {
      const due = await sql.transaction(async (db) => {
        const query = db
          .createQueryBuilder(this.entity, 'f')
          .where('f.retiredAt < :retiredBefore', { retiredBefore })
          .limit(ROWS_PER_STATEMENT);
        if (!(await query.getExists())) return [];
        await this.keepNeeded(db, query, retiredBefore);
        return query.getMany();
      });
      if (due.length === 0)
        return !(await sql.run((db) => db.existsBy<CatalogRow>(this.entity, { retiredAt: 0 })));
      await this.discard(due);
      await sql.run((db) => db.delete<CatalogRow>(this.entity, { id: In(due.map(({ id }) => id)) }));
    }
  }

  /** The files in the catalog's folder that no row names. A crash left them, or their commit is yet to come. */
  async unlistedFiles(): Promise<StoredFile[]> {
    const stored = await Array.fromAsync(this.catalogs.files.list(`${this.folder}/`));
    const listed = new Set<string>();
    for (const some of chunk(
      stored.map(({ key }) => key),
      ROWS_PER_STATEMENT,
    ))
      for (const key of await this.catalogs.sql.run((db) => this.listedKeys(db, some))) listed.add(key);
    return stored.filter(({ key }) => !listed.has(key));
  }

  /** Deletes an unlisted file, unless it has been listed since. A commit that would list it later fails. */
  async deleteUnlisted(key: string): Promise<void> {
    const listed = await this.catalogs.sql.transaction((db) => this.giveUpUnlisted(db, [key]));
    if (!listed.includes(key)) await this.catalogs.files.delete([key]);
  }

  private giveUpUnlisted(db: EntityManager, keys: readonly string[]): Promise<string[]> {
    const files = { folder: this.folder, keys, nowMs: this.catalogs.clock.now() };
    return giveUpUnlisted(db, files, () => this.listedKeys(db, keys));
  }

  private async listedKeys(db: EntityManager, keys: readonly string[]): Promise<string[]> {
    const ids = keys.map((key) => basename(key).split('.')[0] ?? '');
    return (await findAllIn<CatalogRow>(db, this.entity, 'id', ids)).flatMap((file) => this.keysOf(file));
  }

  /** The file's key, and those of any files that are stored and deleted along with it. */
  protected keysOf(file: CatalogFile): string[] {
    return [file.key];
  }

  /** Narrows the query of the files to delete, called `f`, to those that no reader still needs. */
  protected async keepNeeded(
    _db: EntityManager,
    _due: SelectQueryBuilder<Row>,
    _retiredBefore: number,
  ): Promise<void> {}

  /** Tried again and again for each damaged file. By default it waits for someone to put the file back. */
  protected async repair(file: Readonly<Row>, lease: Lease): Promise<void> {
    if (await this.isWhole(file)) await lease.commit((db) => this.markWhole(db, file));
  }

  async markWhole(db: EntityManager, { id }: CatalogFile): Promise<void> {
    await db.update<CatalogRow>(this.entity, { id }, { damagedAt: null });
  }

  isWhole(file: CatalogFile): Promise<boolean> {
    return this.catalogs.isWhole(file);
  }

  abandon(file: Row, record: Recording): Promise<void> {
    return this.catalogs.sql.transaction(async (db) => {
      await this.drop(db, file);
      await record(db);
    });
  }

  /** Takes a damaged file out of the catalog for good, with whatever it held. */
  protected async drop(db: EntityManager, { id }: CatalogFile): Promise<void> {
    await db.update<CatalogRow>(this.entity, { id }, { retiredAt: 0, damagedAt: null });
  }

  findDamaged(db: EntityManager): Promise<Row[]> {
    return db.createQueryBuilder(this.entity, 'f').where('f.damagedAt > 0').getMany();
  }
}
