import { basename } from 'node:path';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { In, IsNull } from 'typeorm';
import type { Session } from '#duckdb';
import { unfinishedJobIds } from '#jobs';
import { FileCache, FileStore, OrphanSweeper, ScratchSpace } from '#storage';
import { PARQUET_OPTIONS, scanParquet } from '../events/index.js';
import { type HistoryImport, HistoryImportRow } from './history-rows.js';

const FOLDER = 'shared-events';

/**
 * For each import, the keys of the events in its file that earlier imports had added. When the import that added
 * such an event is reverted, the event stays, and passes to one that shares it.
 */
@Injectable()
export class SharedEventStore implements OnApplicationBootstrap {
  constructor(
    private readonly files: FileStore,
    private readonly cache: FileCache,
    private readonly orphans: OrphanSweeper,
    private readonly scratch: ScratchSpace,
  ) {}

  onApplicationBootstrap(): void {
    this.orphans.sweep(FOLDER, async (db, keys) => {
      const ids = keys.map((key) => basename(key, '.parquet'));
      const unfinished = await unfinishedJobIds(db, ids);
      const active = await db.findBy(HistoryImportRow, { id: In(ids), revertedIn: IsNull() });
      return [...unfinished, ...active.map(({ id }) => id)].map(keyOf);
    });
  }

  /** Stores the session's table `shared`. */
  async save(session: Session, importId: string): Promise<void> {
    await using folder = await this.scratch.folder();
    const path = folder.path('shared');
    await session.query(
      `COPY (SELECT $importId AS import_id, id, type, campaign_id, at_ms FROM shared) TO $path (${PARQUET_OPTIONS})`,
      { importId, path },
    );
    await this.files.upload(keyOf(importId), path);
  }

  /** Makes the table `heirs`: each event that any of the imports shares, with the one that it would pass to. */
  async loadHeirs(session: Session, imports: readonly HistoryImport[]): Promise<void> {
    await session.query(
      'CREATE TEMP TABLE heirs (heir VARCHAR, id VARCHAR, type VARCHAR, campaign_id VARCHAR, at_ms BIGINT)',
    );
    using copies = this.cache.pin();
    const paths: string[] = [];
    for (const { id, hasShared } of imports)
      if (hasShared) paths.push(await copies.path({ key: keyOf(id), checksum: null }));
    if (paths.length === 0) return;
    await session.query(
      `INSERT INTO heirs SELECT min(import_id), id, type, campaign_id, at_ms FROM ${scanParquet('$paths')} GROUP BY ALL`,
      { paths },
    );
  }
}

function keyOf(importId: string): string {
  return `${FOLDER}/${importId}.parquet`;
}
