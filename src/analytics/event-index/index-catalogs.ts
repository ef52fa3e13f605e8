import { Injectable } from '@nestjs/common';
import { type EntityManager, IsNull } from 'typeorm';
import { Catalog, type CatalogFile, Catalogs } from '#catalog';
import { MINUTE_MS } from '#core';
import { type Lease, Leases, Log } from '#runtime';
import { FileConsumers } from '../../events/index.js';
import {
  INDEX_CONSUMER,
  INDEX_LEASE,
  IndexRow,
  DictionaryFileRow,
  commitToIndex,
  readDictionaryFiles,
} from './index-rows.js';
import { hashesOf } from './layout.js';

/** A panel that loses a file of the index reads the event files instead. */
const GRACE_MS = MINUTE_MS;

/** The index files, one for each event file. A damaged one is made again. */
@Injectable()
export class IndexCatalog extends Catalog<IndexRow> {
  readonly entity = IndexRow;
  readonly folder = 'index/events';
  protected readonly graceMs = GRACE_MS;
  protected override readonly hasOwnChecksums = true;

  constructor(
    catalogs: Catalogs,
    private readonly consumers: FileConsumers,
  ) {
    super(catalogs);
  }

  /** An index stays for as long as its event file does, since a pinned version may read that after it was retired. */
  override async deleteRetired(): Promise<boolean> {
    const { sql } = this.catalogs;
    const unneeded = await sql.run((db) =>
      db
        .createQueryBuilder(IndexRow, 'i')
        .where('i.retiredAt IS NULL AND NOT EXISTS (SELECT 1 FROM event_files f WHERE f.id = i.fileId)')
        .getMany(),
    );
    if (unneeded.length > 0) await sql.transaction((db) => this.retire(db, unneeded));
    return super.deleteRetired();
  }

  protected override async repair(index: Readonly<IndexRow>, lease: Lease): Promise<void> {
    if (index.retiredAt !== null) return this.endGrace([index]);
    await commitToIndex(lease, async (db) => {
      await this.retire(db, [index]);
      await this.consumers.offerAgain(db, INDEX_CONSUMER, [index.fileId]);
    });
  }
}

/** The dictionaries' files. Every index file rests on them, so if one is damaged, the whole index is made again. */
@Injectable()
export class DictionaryCatalog extends Catalog<DictionaryFileRow> {
  readonly entity = DictionaryFileRow;
  readonly folder = 'index/dictionaries';
  protected readonly graceMs = GRACE_MS;

  constructor(
    catalogs: Catalogs,
    private readonly indexes: IndexCatalog,
    private readonly consumers: FileConsumers,
    private readonly leases: Leases,
    private readonly log: Log,
  ) {
    super(catalogs);
  }

  /** Retires every file of the index. It needs the index's lease. */
  async startAfresh(lease: Lease, reason: string): Promise<void> {
    this.log.warn({ reason }, 'the event index is being made afresh');
    await commitToIndex(lease, async (db: EntityManager) => {
      await this.indexes.retire(db, await db.findBy(IndexRow, { retiredAt: IsNull() }));
      await this.retire(db, await readDictionaryFiles(db));
      await this.consumers.startOver(db, INDEX_CONSUMER);
    });
  }

  protected override keysOf(file: CatalogFile): string[] {
    return [file.key, hashesOf(file).key];
  }

  protected override async repair(file: CatalogFile): Promise<void> {
    await using lease = await this.leases.take(INDEX_LEASE);
    const isLive = await this.catalogs.sql.run((db) =>
      db.existsBy(DictionaryFileRow, { id: file.id, retiredAt: IsNull() }),
    );
    if (lease !== undefined && isLive) await this.startAfresh(lease, `${file.key} is damaged`);
    await this.endGrace([file]);
  }
}
