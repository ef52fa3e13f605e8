import { Injectable } from '@nestjs/common';
import { BulkWriter, deletionOf } from '#aws';
import { Clock } from '#core';
import type { Job } from '#jobs';
import { Sql } from '#sql';
import {
  ActivityReader,
  ActivityWriter,
  activityTables,
  catalogVersion,
  unreadFiles,
} from '../../events/index.js';
import { HISTORY_IMPORTS } from '../../history/index.js';
import { ERASURES, ErasureGate } from '../../privacy/index.js';
import { currentPosition, readAsMoved } from './moving-activity.js';
import { PendingUpgrades } from './pending-upgrades.js';
import { type ScannedPage, TableScanner } from './table-scanner.js';
import type { Upgrade, UpgradeJob } from './upgrade.js';

/**
 * Moves users' activity to today's keys, by which a revert deletes it. The keys of release 0.1.0 had no campaign, and
 * those of 0.2.0 no value for a refund.
 */
@Injectable()
export class ActivityKeysUpgrade implements Upgrade {
  readonly name = 'activity-keys';

  constructor(
    private readonly activity: ActivityWriter,
    private readonly gate: ErasureGate,
    private readonly scanner: TableScanner,
    private readonly writer: BulkWriter,
    private readonly sql: Sql,
    private readonly clock: Clock,
    reader: ActivityReader,
    pending: PendingUpgrades,
  ) {
    reader.upgradeRead = (read) =>
      pending.has(this.name) ? (window, count) => readAsMoved(read, window, count) : read;
  }

  /** An item that was deleted between being read here and being written again would come back. */
  holdsBack({ kind, input }: Job): boolean {
    return kind === ERASURES || (kind === HISTORY_IMPORTS && 'revertOf' in input);
  }

  async run(job: UpgradeJob): Promise<boolean> {
    const version = job.state.catalogVersion ?? (await this.sql.run(catalogVersion));
    if (job.state.catalogVersion === undefined)
      await job.checkpoint({ ...job.state, catalogVersion: version });
    if (await this.hasUncopiedFiles(version)) return false;
    const tables = activityTables(this.clock.now());
    for await (const page of this.scanner.pages(tables, job, { skipMissing: true }))
      await this.move(page, job.signal);
    return true;
  }

  /** A revert stops the copying of its import's own files, but which files 0.1.0 wrote for an import is not known. */
  private hasUncopiedFiles(version: number): Promise<boolean> {
    return this.sql.run((db) =>
      unreadFiles(db, this.activity.name)
        .andWhere('f.addedIn <= :version AND f.damagedAt IS NULL', { version })
        .getExists(),
    );
  }

  private async move({ table, items, readAt }: ScannedPage, signal: AbortSignal): Promise<void> {
    const old = items.filter((item) => item.event && item.position?.S !== currentPosition(item));
    using _watch = this.gate.watch(
      old.map(({ userId }) => userId?.S ?? ''),
      readAt,
    );
    // Written before they are deleted, so that a kill loses nothing.
    await this.writer.write(
      table.name,
      old.map((item) => ({ PutRequest: { Item: { ...item, position: { S: currentPosition(item) } } } })),
      signal,
    );
    await this.writer.write(
      table.name,
      old.map((item) => deletionOf(table, item)),
      signal,
    );
  }
}
