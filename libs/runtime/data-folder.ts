import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { StartupError, refuseNewerFormat } from './startup-error.js';

const FORMAT_VERSION = 1;

/** What one instance keeps on its own disk: the spend journal, scratch files, the cache and any embedded stores. */
export class DataFolder {
  /** Held for the life of the process: a collected connection would let go of its lock. */
  private readonly locks: Database.Database[] = [];

  constructor(readonly root: string) {
    mkdirSync(root, { recursive: true, mode: 0o700 });
    const versionFile = this.path('format-version');
    if (!existsSync(versionFile)) {
      writeFileSync(`${versionFile}.${process.pid}`, `${FORMAT_VERSION}\n`, { flush: true });
      renameSync(`${versionFile}.${process.pid}`, versionFile);
    }
    refuseNewerFormat(`The data folder ${root}`, Number(readFileSync(versionFile, 'utf8')), FORMAT_VERSION);
  }

  path(...segments: string[]): string {
    return join(this.root, ...segments);
  }

  /** A subfolder with nothing left in it from an earlier process. */
  emptied(name: string): string {
    rmSync(this.path(name), { recursive: true, force: true });
    mkdirSync(this.path(name));
    return this.path(name);
  }

  /** Takes a lock that the kernel releases when the process ends, however it ends. */
  lock(purpose: 'serve' | 'stores'): void {
    const lock = new Database(this.path(`${purpose}.lock`), { timeout: 1000 });
    try {
      lock.exec('BEGIN EXCLUSIVE');
    } catch (error) {
      if ((error as { code?: string }).code !== 'SQLITE_BUSY') throw error;
      throw new StartupError(
        `Another Endcap process is using the data folder ${this.root}. Give each its own ENDCAP_DATA_DIR.`,
      );
    }
    this.locks.push(lock);
  }
}
