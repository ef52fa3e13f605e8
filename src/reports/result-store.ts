import { Readable, pipeline } from 'node:stream';
import { createGunzip, createGzip } from 'node:zlib';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { In } from 'typeorm';
import { NOT_FOUND, ProblemType } from '#core';
import { FileStore, OrphanSweeper, isMissingFile } from '#storage';
import { type QueryJob, QueryRow } from './query-row.js';

export const RESULT_DAMAGED = new ProblemType(410, 'result_damaged', 'A stored result is damaged');
export const RESULT_FOLDER = 'results';

/** A result up to this size is kept in memory once it has been checked. A larger one is read a second time. */
const MAX_KEPT_BYTES = 256 * 1024;
const BLOCK_BYTES = 64 * 1024;

/** A result that has passed its checksum. */
export interface CheckedResult {
  /** Its JSON. */
  open(): Promise<Readable>;
}

/**
 * Finished panels, one file each, so that opening a query costs the same whatever data it covered.
 * The files are gzipped, and gzip's CRC-32 and length are their checksum.
 */
@Injectable()
export class ResultStore implements OnApplicationBootstrap {
  private upgrade: ((queryId: string) => Promise<void>) | undefined;

  constructor(
    private readonly files: FileStore,
    private readonly orphans: OrphanSweeper,
  ) {}

  onApplicationBootstrap(): void {
    this.orphans.sweep(RESULT_FOLDER, async (db, keys) => {
      const rows = await db.find(QueryRow, { select: { id: true }, where: { id: In(keys.map(queryIdOf)) } });
      const known = new Set(rows.map(({ id }) => id));
      return keys.filter((key) => known.has(queryIdOf(key)));
    });
  }

  /** When a query's file is not found, `upgrade` is given the chance to make it from what an earlier release stored. */
  upgradeWith(upgrade: (queryId: string) => Promise<void>): void {
    this.upgrade = upgrade;
  }

  save(queryId: string, index: number, json: string): Promise<void> {
    const gzip = createGzip({ level: 1 });
    return this.files.write(resultKey(queryId, index), gzip.end(json));
  }

  /** Reads a finished panel to its end, so that damage is reported before any of its figures is sent. */
  async check({ id }: QueryJob, index: number): Promise<CheckedResult> {
    const key = resultKey(id, index);
    try {
      return await this.checkFile(key).catch(async (error: unknown) => {
        if (!isMissingFile(error) || this.upgrade === undefined) throw error;
        await this.upgrade(id);
        return this.checkFile(key);
      });
    } catch (error) {
      if (isMissingFile(error)) throw NOT_FOUND.because("The query's results have been deleted.");
      if (!isZlibError(error)) throw error;
      throw RESULT_DAMAGED.because(`The result of endpoint ${index} fails its checksum. Rerun the query.`);
    }
  }

  /** Never fails: the sweep deletes what this could not. */
  async discard(queryId: string): Promise<void> {
    await this.files.deleteFolder(`${RESULT_FOLDER}/${queryId}/`).catch(() => undefined);
  }

  private async checkFile(key: string): Promise<CheckedResult> {
    const blocks: Buffer[] = [];
    let bytes = 0;
    for await (const block of (await this.read(key)) as AsyncIterable<Buffer>) {
      bytes += block.length;
      if (bytes <= MAX_KEPT_BYTES) blocks.push(block);
    }
    if (bytes > MAX_KEPT_BYTES) return { open: () => this.read(key) };
    return { open: () => Promise.resolve(Readable.from(blocks)) };
  }

  private async read(key: string): Promise<Readable> {
    // A failure of either stream reaches whoever reads the second.
    return pipeline(await this.files.read(key), createGunzip({ chunkSize: BLOCK_BYTES }), () => undefined);
  }
}

export function resultKey(queryId: string, index: number): string {
  return `${RESULT_FOLDER}/${queryId}/${index}.json.gz`;
}

export function queryIdOf(key: string): string {
  return key.split('/')[1] ?? '';
}

function isZlibError(error: unknown): boolean {
  return ['Z_DATA_ERROR', 'Z_BUF_ERROR'].includes((error as { code?: string }).code ?? '');
}
