import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { Clock, DAY_MS, HOUR_MS, chunk } from '#core';
import { TaskRunner } from '#runtime';
import { ROWS_PER_STATEMENT, Sql, deploymentId } from '#sql';
import { FileStore } from './file-store.js';

/** The file that holds the id of the storage's deployment. */
export const DEPLOYMENT_KEY = 'deployment';

/** Deletes files that a crash left behind between writing them and recording them in SQL. */
@Injectable()
export class OrphanSweeper {
  constructor(
    private readonly files: FileStore,
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly clock: Clock,
  ) {}

  /** Every few hours, deletes the files in `folder` that are a day old and that `inUse` does not answer with. */
  sweep(folder: string, inUse: (db: EntityManager, keys: string[]) => Promise<string[]>): void {
    const schedule = { name: `sweep-${folder}`, intervalMs: 6 * HOUR_MS };
    this.tasks.onOneWorker(schedule, async () => {
      const old: string[] = [];
      for await (const { key, modifiedAt } of this.files.list(`${folder}/`)) {
        if (modifiedAt < this.clock.now() - DAY_MS) old.push(key);
      }
      if (old.length > 0) await this.assertOwnStorage();
      for (const keys of chunk(old, ROWS_PER_STATEMENT)) {
        const kept = new Set(await this.sql.transaction((db) => inUse(db, keys)));
        await this.files.delete(keys.filter((key) => !kept.has(key)));
      }
    });
  }

  /** To a database pointed at another deployment's storage, every file would look like an orphan. */
  private async assertOwnStorage(): Promise<void> {
    const id = await this.sql.run(deploymentId);
    if ((await this.files.readText(DEPLOYMENT_KEY)) !== String(id)) {
      throw new Error('ENDCAP_STORAGE_URL was first used with another database, so nothing in it is swept.');
    }
  }
}
