import { randomUUID } from 'node:crypto';
import { rename, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Clock, HOUR_MS } from '#core';
import { DataFolder, Metrics, Settings, TaskRunner } from '#runtime';
import { ChecksumError, OWN_CHECKSUMS, checksumOf } from './checksum.js';
import { DiskReserve } from './disk-reserve.js';
import { FileStore } from './file-store.js';

export const CACHE_FOLDER = 'cache';
/** A file that was deleted from storage, as by an erasure, is not used again, and must not stay here for good. */
const MAX_UNUSED_MS = 23 * HOUR_MS;

interface CachedFile {
  readonly path: string;
  readonly ready: Promise<void>;
  bytes: number;
  readers: number;
  usedAt: number;
}

/** Local paths of stored files. They stay on disk until this is disposed. */
export interface LocalCopies extends Disposable {
  /** Rejects with a `ChecksumError` if the file is not as it was stored. */
  path(file: { readonly key: string; readonly checksum: string | null }): Promise<string>;
}

/**
 * Gives DuckDB stored files on this disk, and checks them. Those on S3 are copied. They never change, so nothing is ever invalidated. The least recently used
 * go when the cache is over its size or the disk is short of room, but never those that a running query has pinned.
 */
@Injectable()
export class FileCache implements OnApplicationBootstrap {
  /** In order of last use. */
  private readonly cached = new Map<string, CachedFile>();
  /** For each path that has matched its checksum within the hour, what the file system said of it then. */
  private readonly verified = new Map<string, string>();
  private readonly folder: string;
  private bytes = 0;
  private removals = Promise.resolve();

  constructor(
    private readonly files: FileStore,
    private readonly settings: Settings,
    private readonly clock: Clock,
    private readonly tasks: TaskRunner,
    private readonly reserve: DiskReserve,
    dataFolder: DataFolder,
    metrics: Metrics,
  ) {
    this.folder = dataFolder.emptied(CACHE_FOLDER);
    reserve.reclaimFrom((bytes) => this.evict(this.bytes - bytes));
    metrics.observedGauge('file_cache_bytes', 'Size of the local copies of event files.', () => this.bytes);
  }

  onApplicationBootstrap(): void {
    this.tasks.every({ name: 'expire-cached-files', intervalMs: HOUR_MS }, () => {
      this.verified.clear();
      return this.evict();
    });
  }

  pin(): LocalCopies {
    const pinned: CachedFile[] = [];
    const fetch = async (key: string, checksum: string | null): Promise<string> => {
      const wasCached = this.cached.has(key);
      const file = this.use(key, async (path) => this.reserve.write(path, await this.files.read(key)));
      pinned.push(file);
      await file.ready;
      try {
        return await this.verify(key, file.path, checksum);
      } catch (error) {
        if (this.cached.get(key) === file) this.remove(key, file);
        // The fault may be in the copy alone.
        if (wasCached) return fetch(key, checksum);
        throw error;
      }
    };
    return {
      path: ({ key, checksum }) => {
        const inPlace = this.files.localPath(key);
        return inPlace === undefined ? fetch(key, checksum) : this.verify(key, inPlace, checksum);
      },
      [Symbol.dispose]: () => this.release(pinned),
    };
  }

  /** Uploads a new file and answers its checksum. The file is kept, since it is likely to be read next. */
  async store(key: string, localPath: string, hasOwnChecksums: boolean = false): Promise<string> {
    const checksum = hasOwnChecksums ? OWN_CHECKSUMS : await checksumOf(localPath);
    await this.files.upload(key, localPath);
    if (this.files.localPath(key) === undefined) {
      const file = this.use(key, (path) => rename(localPath, path));
      await file.ready.finally(() => this.release([file]));
    }
    return checksum;
  }

  /** Drops the copy of a file that proved to be damaged, so that the next reader fetches it afresh. */
  forget(key: string): void {
    const file = this.cached.get(key);
    if (file !== undefined) this.remove(key, file);
  }

  /** Reads a file whole when it is first used, and again once it has been touched or an hour has passed. */
  private async verify(key: string, path: string, checksum: string | null): Promise<string> {
    const { size, ctimeMs } = await stat(path);
    const state = `${checksum} ${size} ${ctimeMs}`;
    if (checksum === null || checksum === OWN_CHECKSUMS || this.verified.get(path) === state) return path;
    if ((await checksumOf(path)) !== checksum) throw new ChecksumError(key);
    this.verified.set(path, state);
    return path;
  }

  private use(key: string, fill: (path: string) => Promise<void>): CachedFile {
    const file = this.cached.get(key) ?? this.add(key, fill);
    file.readers++;
    file.usedAt = this.clock.monotonic();
    this.cached.delete(key);
    this.cached.set(key, file);
    return file;
  }

  private add(key: string, fill: (path: string) => Promise<void>): CachedFile {
    const path = join(this.folder, `${randomUUID()}.parquet`);
    const load = async (): Promise<void> => {
      try {
        await fill(path);
        file.bytes = (await stat(path)).size;
        this.bytes += file.bytes;
        void this.evict();
      } catch (error) {
        this.remove(key, file);
        throw error;
      }
    };
    const file: CachedFile = { path, ready: load(), bytes: 0, readers: 0, usedAt: 0 };
    return file;
  }

  private release(files: readonly CachedFile[]): void {
    for (const file of files) file.readers--;
    void this.evict();
  }

  /** Resolves once the files are off the disk. */
  private async evict(maxBytes: number = this.settings.cacheBytes): Promise<void> {
    for (const [key, file] of this.cached) {
      if (this.bytes <= maxBytes && this.clock.monotonic() - file.usedAt < MAX_UNUSED_MS) break;
      if (file.readers === 0 && file.bytes > 0) this.remove(key, file);
    }
    await this.removals;
  }

  private remove(key: string, file: CachedFile): void {
    this.cached.delete(key);
    this.bytes -= file.bytes;
    this.removals = this.removals.then(() => rm(file.path, { force: true })).catch(() => undefined);
  }
}
