import { createWriteStream } from 'node:fs';
import { statfs } from 'node:fs/promises';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Problem, UNAVAILABLE } from '#core';

const DEFAULT_RESERVE_BYTES = 2 ** 30;
/** The default on a small volume. */
const DEFAULT_RESERVE_SHARE = 1 / 4;
/** How much a writer may add between two looks at the disk. */
const STEP_BYTES = 256 * 1024;

export type FileContent = AsyncIterable<Buffer | string>;

export interface DiskUsage {
  readonly freeBytes: number;
  readonly reserveBytes: number;
}

export class DiskFullError extends Problem {
  readonly code = 'ENOSPC';

  constructor({ freeBytes, reserveBytes }: DiskUsage) {
    const [free, reserve] = [freeBytes, reserveBytes].map((bytes) => Math.round(bytes / 2 ** 20));
    super(
      UNAVAILABLE,
      `The disk has no room for this: ${free} MB are free, and ${reserve} MB are kept in reserve (ENDCAP_DISK_RESERVE_MB)`,
      {},
    );
  }
}

export function isDiskFull(error: unknown): boolean {
  return (error as { code?: string }).code === 'ENOSPC';
}

/**
 * The free space that only the journal and the databases may use. Whatever else writes to this instance's disk asks
 * here first. A `folder` is for one that may lie on another volume than the data folder.
 */
export class DiskReserve {
  private reclaim: ((bytes: number) => Promise<void>) | undefined;

  constructor(
    private readonly dataFolder: string,
    private readonly reserveBytes: number | undefined,
  ) {}

  /** Names what gives up files of the data folder, before anything is refused. */
  reclaimFrom(reclaim: (bytes: number) => Promise<void>): void {
    this.reclaim = reclaim;
  }

  async usage(folder: string = this.dataFolder): Promise<DiskUsage> {
    const { bavail, blocks, bsize } = await statfs(folder);
    // Some network file systems report no size at all.
    if (blocks === 0) return { freeBytes: Infinity, reserveBytes: 0 };
    const reserveBytes =
      this.reserveBytes ?? Math.min(DEFAULT_RESERVE_BYTES, blocks * bsize * DEFAULT_RESERVE_SHARE);
    return { freeBytes: bavail * bsize, reserveBytes };
  }

  /** Whether `bytes` more would leave the reserve whole. */
  async hasRoom(bytes: number = STEP_BYTES, folder?: string): Promise<boolean> {
    const lacking = async (): Promise<number> => {
      const { freeBytes, reserveBytes } = await this.usage(folder);
      return reserveBytes + bytes - freeBytes;
    };
    const lack = await lacking();
    if (lack <= 0) return true;
    await this.reclaim?.(lack);
    return (await lacking()) <= 0;
  }

  async assertRoom(bytes?: number, folder?: string): Promise<void> {
    if (!(await this.hasRoom(bytes, folder))) throw new DiskFullError(await this.usage(folder));
  }

  /** Passes on content that is being written, and fails before it would reach into the reserve. */
  async *guard(content: FileContent, folder: string): AsyncGenerator<Buffer> {
    let allowed = 0;
    for await (const piece of content) {
      const bytes = typeof piece === 'string' ? Buffer.from(piece) : piece;
      if (bytes.length > allowed)
        await this.assertRoom((allowed = Math.max(bytes.length, STEP_BYTES)), folder);
      allowed -= bytes.length;
      yield bytes;
    }
  }

  async write(path: string, content: FileContent): Promise<void> {
    await pipeline(this.guard(content, dirname(path)), createWriteStream(path));
  }
}
