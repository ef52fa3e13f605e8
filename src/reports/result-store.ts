import type { Readable } from 'node:stream';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { In } from 'typeorm';
import { NOT_FOUND } from '#core';
import { FileStore, OrphanSweeper, isMissingFile } from '#storage';
import { completeResult } from './former-results.js';
import { type Endpoint, type QueryJob, QueryRow } from './query-row.js';

const FOLDER = 'results';

/** Finished panels, one file each, so that opening a query costs the same whatever data it covered. */
@Injectable()
export class ResultStore implements OnApplicationBootstrap {
  constructor(
    private readonly files: FileStore,
    private readonly orphans: OrphanSweeper,
  ) {}

  onApplicationBootstrap(): void {
    this.orphans.sweep(FOLDER, async (db, keys) => {
      const queryIdOf = (key: string): string => key.split('/')[1] ?? '';
      const rows = await db.find(QueryRow, { select: { id: true }, where: { id: In(keys.map(queryIdOf)) } });
      const known = new Set(rows.map(({ id }) => id));
      return keys.filter((key) => known.has(queryIdOf(key)));
    });
  }

  save(queryId: string, index: number, json: string): Promise<void> {
    return this.files.writeText(keyOf(queryId, index), json);
  }

  /** The JSON of a finished panel. */
  async open({ id, input, state }: QueryJob, index: number): Promise<Readable> {
    const stored = await this.files.read(keyOf(id, index)).catch((error: unknown) => {
      throw isMissingFile(error) ? NOT_FOUND.because("The query's results have been deleted.") : error;
    });
    const isCurrent = state.results?.[index] !== undefined;
    return isCurrent ? stored : completeResult(input.endpoints[index] as Endpoint, stored);
  }

  /** Never fails: the sweep deletes what this could not. */
  async discard(queryId: string): Promise<void> {
    await this.files.deleteFolder(`${FOLDER}/${queryId}/`).catch(() => undefined);
  }
}

function keyOf(queryId: string, index: number): string {
  return `${FOLDER}/${queryId}/${index}.json`;
}
