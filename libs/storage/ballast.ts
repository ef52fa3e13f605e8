import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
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

  async restoreIfMissing(): Promise<void> {
    if (existsSync(this.path)) return;
    const bytes = Math.min(MAX_BALLAST_BYTES, (await this.reserve.usage()).reserveBytes / 2);
    if (!(await this.reserve.hasRoom(bytes))) return;
    // Not zeros, which a file system that compresses would store in no room.
    const blocks = Array.from({ length: bytes / BLOCK_BYTES }, () => randomBytes(BLOCK_BYTES));
    await this.reserve.write(this.path, Readable.from(blocks));
  }
}
