import { randomBytes } from 'node:crypto';
import { rm, stat } from 'node:fs/promises';
import { Readable } from 'node:stream';
import type { DataFolder } from '#runtime';
import type { DiskReserve } from './disk-reserve.js';

const MAX_BALLAST_BYTES = 8 * 2 ** 20;
const BLOCK_BYTES = 64 * 1024;

/** A file that holds the room which the databases need in order to open, for a start on a disk that has filled. */
export class Ballast {
  private readonly path: string;

  constructor(
    dataFolder: DataFolder,
    private readonly reserve: DiskReserve,
  ) {
    this.path = dataFolder.path('ballast');
  }

  async releaseIfNeeded(): Promise<void> {
    if ((await this.reserve.usage()).freeBytes < MAX_BALLAST_BYTES) await rm(this.path, { force: true });
  }

  async restore(): Promise<void> {
    const { reserveBytes } = await this.reserve.usage();
    const length = Math.floor(Math.min(MAX_BALLAST_BYTES, reserveBytes / 2) / BLOCK_BYTES);
    const { size } = await stat(this.path).catch(() => ({ size: 0 }));
    if (size >= length * BLOCK_BYTES || !(await this.reserve.hasRoom(length * BLOCK_BYTES))) return;
    // Not zeros, which a file system that compresses would store in no room.
    const blocks = Array.from({ length }, () => randomBytes(BLOCK_BYTES));
    await this.reserve.write(this.path, Readable.from(blocks));
  }
}
