import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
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

  save(queryId: string, index: number, result: object): Promise<void> {
    return this.files.writeText(keyOf(queryId, index), JSON.stringify(result));
  }

  /** The JSON of a finished panel. */
  async read(queryId: string, index: number, endpoint: Endpoint): Promise<Buffer> {
    return completeResult(endpoint, await buffer(await this.open(queryId, index)));
  }

  readAll({ id, input, state }: QueryJob): Promise<Buffer[]> {
    return Promise.all(
      input.endpoints.slice(0, state.finished).map((endpoint, index) => this.read(id, index, endpoint)),
    );
  }

  /** Never fails: the sweep deletes what this could not. */
  async discard(queryId: string): Promise<void> {
    await this.files.deleteFolder(`${FOLDER}/${queryId}/`).catch(() => undefined);
  }

  private async open(queryId: string, index: number): Promise<Readable> {
    try {
      return await this.files.read(keyOf(queryId, index));
    } catch (error) {
      throw isMissingFile(error) ? NOT_FOUND.because("The query's results have been deleted.") : error;
    }
  }
}

function keyOf(queryId: string, index: number): string {
  return `${FOLDER}/${queryId}/${index}.json`;
}
