import { randomUUID } from 'node:crypto';
import { rename, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import pLimit from 'p-limit';
import { Clock, HOUR_MS } from '#core';
import { DataFolder, Metrics, Settings, TaskRunner } from '#runtime';
import { DiskReserve } from './disk-reserve.js';
import { FileStore } from './file-store.js';

export const CACHE_FOLDER = 'cache';
const DOWNLOADS_AT_ONCE = 8;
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
export interface PinnedFiles extends Disposable {
  paths(keys: readonly string[]): Promise<string[]>;
}

/**
 * Lets DuckDB read files that are on S3. They never change, so nothing is ever invalidated. The least recently used
 * go when the cache is over its size or the disk is short of room, but never those that a running query has pinned.
 */
@Injectable()
export class FileCache implements OnApplicationBootstrap {
  /** In order of last use. */
  private readonly cached = new Map<string, CachedFile>();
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
    this.tasks.every({ name: 'expire-cached-files', intervalMs: HOUR_MS }, () => this.evict());
  }

  pin(): PinnedFiles {
    const pinned: CachedFile[] = [];
    const downloads = pLimit(DOWNLOADS_AT_ONCE);
    const fetch = async (key: string): Promise<string> => {
      const file = this.use(key, async (path) => this.reserve.write(path, await this.files.read(key)));
      pinned.push(file);
      await file.ready;
      return file.path;
    };
    return {
      paths: (keys) => downloads.map(keys, (key) => this.files.localPath(key) ?? fetch(key)),
      [Symbol.dispose]: () => {
        downloads.clearQueue();
        this.release(pinned);
      },
    };
  }

  /** Uploads a new file, and keeps it, since the next batch is checked against it. */
  async store(key: string, localPath: string): Promise<void> {
    await this.files.upload(key, localPath);
    if (this.files.localPath(key) !== undefined) return;
    const file = this.use(key, (path) => rename(localPath, path));
    await file.ready.finally(() => this.release([file]));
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
