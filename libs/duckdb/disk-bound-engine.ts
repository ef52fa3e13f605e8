import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { pause } from '#runtime';
import { DiskFullError, type DiskReserve } from '#storage';
import { Engine, type Session } from './engine.js';
import type { EngineOptions, Parameters } from './protocol.js';

/** DuckDB writes a few megabytes in this time, which the reserve can spare for a moment. */
const WATCH_MS = 20;

/**
 * Interrupts work if DuckDB is spilling or writing a file when the disk is down to its reserve. Work that only reads
 * goes on, however full the disk is.
 */
export class DiskBoundEngine extends Engine {
  private readonly spillFolder: string;

  constructor(
    name: string,
    private readonly reserve: DiskReserve,
    options: EngineOptions,
  ) {
    super(name, options);
    this.spillFolder = options.spillFolder;
  }

  override async withSession<Result>(
    signal: AbortSignal,
    work: (session: Session) => Promise<Result>,
  ): Promise<Result> {
    const stop = new AbortController();
    let isCopying = false;
    const watch = async (): Promise<void> => {
      while (!stop.signal.aborted) {
        if (isCopying || (await this.isSpilling())) await this.reserve.assertRoom();
        await pause(WATCH_MS, stop.signal);
      }
    };
    const watched = (session: Session): Session => ({
      query: async <Row extends object>(sql: string, parameters?: Parameters) => {
        isCopying = /^\s*COPY\b/.test(sql);
        try {
          if (isCopying) await this.reserve.assertRoom();
          return await session.query<Row>(sql, parameters);
        } catch (error) {
          throw isOutOfDisk(error) ? new DiskFullError(await this.reserve.usage()) : error;
        } finally {
          isCopying = false;
        }
      },
    });
    watch().catch((error: unknown) => stop.abort(error));
    try {
      return await super.withSession(AbortSignal.any([signal, stop.signal]), (session) =>
        work(watched(session)),
      );
    } finally {
      stop.abort();
    }
  }

  private async isSpilling(): Promise<boolean> {
    // DuckDB makes the folder when it first needs it.
    return existsSync(this.spillFolder) && (await readdir(this.spillFolder).catch(() => [])).length > 0;
  }
}

/** DuckDB calls it a lack of memory when spills reach its own limit, which is nine tenths of the free space. */
function isOutOfDisk(error: unknown): boolean {
  return (
    error instanceof Error &&
    /^(IO Error.*No space left on device|Out of Memory Error: failed to offload)/.test(error.message)
  );
}
