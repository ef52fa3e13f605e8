import { Injectable } from '@nestjs/common';
import { type EntityManager, In, Not } from 'typeorm';
import { Clock, chunk } from '#core';
import { Leases, StartupError } from '#runtime';
import { ROWS_PER_STATEMENT, Sql, insertIfAbsent } from '#sql';
import { lockCatalog } from '../files/catalog.js';
import type { EventFile } from '../files/file-rows.js';
import type { FileConsumer } from './file-consumer.js';
import { EnrolmentRow, type UnreadFile, UnreadFileRow, keyOf } from './unread-files.js';

/** For each consumer that wants a new file, who waits for it. */
export type WantedBy = ReadonlyMap<string, string[] | null>;

export interface CatalogChange {
  readonly version: number;
  readonly added: readonly { readonly id: string; readonly wantedBy: WantedBy }[];
  readonly retired: readonly EventFile[];
  /** False for a merge or a rewrite, whose events have been in the catalog before. */
  readonly hasNewEvents: boolean;
}

/** The consumers of event files, and the record of which files each has yet to read. */
@Injectable()
export class FileConsumers {
  private readonly registered: FileConsumer[] = [];

  constructor(
    private readonly leases: Leases,
    private readonly sql: Sql,
    private readonly clock: Clock,
  ) {}

  get all(): readonly FileConsumer[] {
    return this.registered;
  }

  /** To be called in `onModuleInit`, before any file can be added. */
  register(consumer: FileConsumer): void {
    this.registered.push(consumer);
  }

  /** Runs in the transaction that changes the catalog, so that no consumer can miss a file. */
  async announce(db: EntityManager, { version, added, retired, hasNewEvents }: CatalogChange): Promise<void> {
    const due = { version, position: 0, failures: 0, since: this.clock.now() };
    const rows: UnreadFileRow[] = [];
    for (const { name: consumer, mode: reads } of await db.find(EnrolmentRow)) {
      const isKnown = this.knows(consumer);
      for (const { id: fileId, wantedBy } of reads === 'events' && !hasNewEvents ? [] : added) {
        const subjects = isKnown ? wantedBy.get(consumer) : null;
        if (subjects !== undefined) rows.push({ ...due, consumer, fileId, subjects });
      }
      for (const some of chunk(
        retired.map(({ id }) => id),
        ROWS_PER_STATEMENT,
      )) {
        if (reads === 'files') await db.delete(UnreadFileRow, { consumer, fileId: In(some) });
        if (reads === 'changes')
          rows.push(...some.map((fileId) => ({ ...due, consumer, fileId, subjects: null })));
      }
    }
    await insertIfAbsent(db, UnreadFileRow, rows);
  }

  /** Offers a consumer these files once more, as when what it made of them was lost. */
  async offerAgain(db: EntityManager, consumer: string, fileIds: readonly string[]): Promise<void> {
    const due = { consumer, version: 0, position: 0, subjects: null, failures: 0, since: this.clock.now() };
    await insertIfAbsent(
      db,
      UnreadFileRow,
      fileIds.map((fileId) => ({ ...due, fileId })),
    );
  }

  /** Offers a consumer that has never run all the live files, so that it also reads the events that are older than it. */
  async enrol({ name, reads }: FileConsumer): Promise<void> {
    const isEnrolled = (db: EntityManager): Promise<boolean> => db.existsBy(EnrolmentRow, { name });
    if (await this.sql.run(isEnrolled)) return;
    await this.sql.transaction(async (db) => {
      await lockCatalog(db);
      if (await isEnrolled(db)) return;
      await db.insert(EnrolmentRow, { name, mode: reads });
      await this.startOver(db, name);
    });
  }

  /** Files wait for every enrolled consumer. If no worker had one of them, no file could be deleted and no erasure end. */
  async assertAllKnown(): Promise<void> {
    const unknown = (await this.sql.run((db) => db.find(EnrolmentRow))).find(({ name }) => !this.knows(name));
    if (unknown !== undefined)
      throw new StartupError(`A newer release reads the event files (${unknown.name}). Upgrade Endcap.`);
  }

  /** Makes a consumer read every live file again. */
  async startOver(db: EntityManager, consumer: string): Promise<void> {
    await lockCatalog(db);
    await db.delete(UnreadFileRow, { consumer });
    await db.query(
      `INSERT INTO unread_files (consumer, fileId, version, position, failures, since)
       SELECT ?, id, 0, 0, 0, ? FROM event_files WHERE retiredIn IS NULL`,
      [consumer, this.clock.now()],
    );
  }

  /** Spares a lost file to the consumers that would have to read its events. */
  async forget(db: EntityManager, { id }: EventFile): Promise<void> {
    const readers = await db.findBy(EnrolmentRow, { mode: Not('changes') });
    await db.delete(UnreadFileRow, { consumer: In(readers.map(({ name }) => name)), fileId: id });
  }

  /** Spares a consumer the files that no worker is reading now. Answers whether that was all of them. */
  async withdraw(consumer: FileConsumer, files: readonly UnreadFile[]): Promise<boolean> {
    let withdrawn = 0;
    for (const unread of files) {
      await using lease = await this.leases.take(leaseFor(consumer, unread));
      if (await lease?.commit((db) => db.delete(UnreadFileRow, keyOf(unread)))) withdrawn++;
    }
    return withdrawn === files.length;
  }

  private knows(consumer: string): boolean {
    return this.registered.some(({ name }) => name === consumer);
  }
}

/** The name of the lease under which a consumer reads its files, or one of them if workers share them. */
export function leaseOn(consumer: string, fileId?: string): string {
  return ['consume', consumer, fileId].filter(Boolean).join('/');
}

export function leaseFor({ name, batch }: FileConsumer, { fileId }: UnreadFile): string {
  return leaseOn(name, batch.files === 1 ? fileId : undefined);
}
