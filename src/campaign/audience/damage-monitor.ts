import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Catalogs } from '#catalog';
import { Log, TaskRunner } from '#runtime';
import { Sql } from '#sql';
import { AUDIENCE_FOLDER } from './audience-files.js';
import { filesInUse } from './files-in-use.js';
import { ListFiles, isDamagedFile } from './list-files.js';

const CHECK_MS = 5000;

/** Keeps the alert on for each list's file that this instance has found damaged, until it is put back or deleted. */
@Injectable()
export class DamageMonitor implements OnApplicationBootstrap {
  private reported = new Set<string>();

  constructor(
    private readonly files: ListFiles,
    private readonly catalogs: Catalogs,
    private readonly tasks: TaskRunner,
    private readonly sql: Sql,
    private readonly log: Log,
  ) {}

  onApplicationBootstrap(): void {
    this.tasks.every({ name: 'check-damaged-lists', intervalMs: CHECK_MS }, () => this.check());
  }

  private async check(): Promise<void> {
    const damaged = new Set<string>();
    for (const [key, { file, range }] of this.files.failedReads) {
      const isInUse = (await this.sql.run((db) => filesInUse(db, [key]))).length > 0;
      if (isInUse && !(await this.isReadable(file, range))) damaged.add(key);
      else this.files.failedReads.delete(key);
    }
    for (const key of damaged.difference(this.reported))
      this.log.error({ key }, "a list's file is missing or damaged");
    this.reported = damaged;
    this.catalogs.damaged.set({ folder: AUDIENCE_FOLDER }, damaged.size);
  }

  private async isReadable(...read: Parameters<ListFiles['read']>): Promise<boolean> {
    try {
      await finished(Readable.from(this.files.read(...read)).resume());
      return true;
    } catch (error) {
      if (isDamagedFile(error)) return false;
      throw error;
    }
  }
}
