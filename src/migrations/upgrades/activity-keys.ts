import { ScanCommand } from '@aws-sdk/client-dynamodb';
import { Injectable } from '@nestjs/common';
import { BulkWriter, Dynamo, type Item, type TableDefinition, deletionOf, ifTableMissing } from '#aws';
import { Clock } from '#core';
import type { Job } from '#jobs';
import { Sql } from '#sql';
import {
  type ActivityEvent,
  ActivityWriter,
  activityPosition,
  activityTables,
  catalogVersion,
  unreadFiles,
} from '../../events/index.js';
import { HISTORY_IMPORTS } from '../../history/index.js';
import { ERASURES, ErasureGate } from '../../privacy/index.js';
import type { Upgrade, UpgradeJob } from './upgrade.js';

const ITEMS_PER_PAGE = 400;

interface Position {
  /** The catalog's version when the upgrade began. */
  readonly version: number;
  /** The month that is being read. They are read newest first. */
  readonly table?: string;
  readonly after?: Item;
}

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
    private readonly dynamo: Dynamo,
    private readonly writer: BulkWriter,
    private readonly sql: Sql,
    private readonly clock: Clock,
  ) {}

  /** An item that was deleted between being read here and being written again would come back. */
  holdsBack({ kind, input }: Job): boolean {
    return kind === ERASURES || (kind === HISTORY_IMPORTS && 'revertOf' in input);
  }

  async run(job: UpgradeJob): Promise<boolean> {
    const save = (position: Position): Promise<void> =>
      job.checkpoint({ ...job.state, position: JSON.stringify(position) });
    if (job.state.position === undefined) await save({ version: await this.sql.run(catalogVersion) });
    const from = JSON.parse(job.state.position ?? '') as Position;
    if (await this.hasUncopiedFiles(from.version)) return false;

    const tables = activityTables(this.clock.now()).filter(({ name }) => name <= (from.table ?? name));
    for (const [index, table] of tables.entries()) {
      job.show(index / tables.length);
      let after = table.name === from.table ? from.after : undefined;
      do {
        after = await this.movePage(table, after, job.signal);
        if (after !== undefined) await save({ version: from.version, table: table.name, after });
      } while (after !== undefined);
    }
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

  /** Answers the key after which the table goes on, if it does. */
  private async movePage(
    table: TableDefinition,
    after: Item | undefined,
    signal: AbortSignal,
  ): Promise<Item | undefined> {
    const scan = new ScanCommand({
      TableName: this.dynamo.table(table.name),
      ExclusiveStartKey: after,
      Limit: ITEMS_PER_PAGE,
      ConsistentRead: true,
    });
    const readAt = this.clock.now();
    const page = await this.dynamo.client.send(scan).catch(ifTableMissing(undefined));
    const old = page?.Items?.filter((item) => item.event && item.position?.S !== currentPosition(item)) ?? [];
    using _watch = this.gate.watch(
      old.map(({ userId }) => userId?.S ?? ''),
      readAt,
    );
    // Written before they are deleted, so that a kill loses nothing. The reader shows an event once that is there twice.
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
    return page?.LastEvaluatedKey;
  }
}

function currentPosition({ event }: Item): string {
  return activityPosition(JSON.parse(event?.S ?? '') as ActivityEvent);
}
