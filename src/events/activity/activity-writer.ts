import { DeleteTableCommand, type WriteRequest } from '@aws-sdk/client-dynamodb';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { IsNull, LessThan, Not } from 'typeorm';
import { BulkWriter, Dynamo, ensureTable, ifTableMissing } from '#aws';
import { Clock, HOUR_MS, formatInstant, formatMoney } from '#core';
import { DuckDb } from '#duckdb';
import { Settings, TaskRunner } from '#runtime';
import { Sql } from '#sql';
import { FileCache } from '#storage';
import { type EventFile, EventFileRow } from '../files/file-rows.js';
import { eventsKey, scanParquet } from '../files/layout.js';
import type { ActivityEvent } from './activity-event.js';
import {
  ACTIVITY_CONDITION,
  activityPosition,
  activitySince,
  activityTable,
  activityTables,
  expiredActivityTables,
  formerActivityPosition,
} from './activity-table.js';

const PAGE = 2000;

type ActivityRow = Pick<ActivityEvent, 'id' | 'type' | 'userId'> & {
  campaignId: string | null;
  row: bigint;
  at: bigint;
  micros: bigint | null;
};

/**
 * Copies clicks, conversions, refunds and claims from committed files into DynamoDB. Working from the files, it sees each
 * event once, imports included, and an outage of DynamoDB never holds analytics up.
 */
@Injectable()
export class ActivityWriter implements OnApplicationBootstrap {
  constructor(
    private readonly duckDb: DuckDb,
    private readonly cache: FileCache,
    private readonly writer: BulkWriter,
    private readonly dynamo: Dynamo,
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  onApplicationBootstrap(): void {
    this.tasks.onOneWorker({ name: 'rotate-activity-tables', intervalMs: 6 * HOUR_MS }, () =>
      this.rotateTables(),
    );
    this.tasks.onWorkers({ name: 'copy-activity', intervalMs: 500 }, async (signal) => {
      for (
        let file = await this.leaseFile();
        file !== undefined && !signal.aborted;
        file = await this.leaseFile()
      ) {
        await this.copyPage(file, signal);
      }
    });
  }

  /**
   * Writes or deletes the items of the events in a local file of one day. With `hasFormerKeys`, release 0.1.0 may
   * have copied them, and what it wrote is deleted too.
   */
  async revise(
    path: string,
    change: 'write' | 'delete',
    hasFormerKeys: boolean,
    signal: AbortSignal,
  ): Promise<void> {
    for (let from: number | null = 0; from !== null;) {
      const rows = await this.readPage([path], from, signal);
      if (rows[0] === undefined) return;
      const writes = [
        ...(change === 'write' ? rows.map(toWrite) : toDeletes(rows, activityPosition)),
        ...(hasFormerKeys ? toDeletes(rows, formerActivityPosition) : []),
      ];
      await this.writer.write(activityTable(Number(rows[0].at)).name, writes, signal);
      from = nextPage(rows);
    }
  }

  private async rotateTables(): Promise<void> {
    for (const table of activityTables(this.clock.now())) await ensureTable(this.dynamo, table);
    for (const { name } of expiredActivityTables(this.clock.now())) {
      await this.dynamo.client
        .send(new DeleteTableCommand({ TableName: this.dynamo.table(name) }))
        .catch(ifTableMissing(undefined));
    }
  }

  /** The newest first, so that live events do not wait for an import. The lease only saves work: copies are alike. */
  private leaseFile(): Promise<EventFile | undefined> {
    return this.sql.run(async (db) => {
      const now = this.clock.now();
      const free = { activityFrom: Not(IsNull()), activityLeasedUntil: LessThan(now) };
      const file = await db.findOne(EventFileRow, { where: free, order: { addedIn: 'DESC', day: 'DESC' } });
      if (file === null) return undefined;
      const { affected } = await db.update(
        EventFileRow,
        { id: file.id, ...free },
        { activityLeasedUntil: now + Math.ceil(this.settings.jobLeaseMs / 3) },
      );
      return affected === 1 ? file : undefined;
    });
  }

  private async copyPage(file: EventFile, signal: AbortSignal): Promise<void> {
    using pinned = this.cache.pin();
    const from = file.activityFrom ?? 0;
    const rows = await this.readPage(await pinned.paths([eventsKey(file)]), from, signal);
    // A page that was begun before may have been begun by release 0.1.0.
    const leftovers = file.activityLeasedUntil === 0 ? [] : toDeletes(rows, formerActivityPosition);
    await this.writer.write(activityTable(file.firstAt).name, [...rows.map(toWrite), ...leftovers], signal);
    await this.sql.run((db) =>
      db.update(
        EventFileRow,
        { id: file.id, activityFrom: from },
        { activityFrom: nextPage(rows), activityLeasedUntil: 0 },
      ),
    );
  }

  private readPage(paths: readonly string[], from: number, signal: AbortSignal): Promise<ActivityRow[]> {
    return this.duckDb.run('activity', signal, (session) =>
      session.query<ActivityRow>(
        `SELECT file_row_number AS row, id, at_ms AS "at", type, user_id AS userId, session_id AS sessionId, domain, url, category,
                device, campaign_id AS campaignId, micros
         FROM ${scanParquet('$paths')} WHERE file_row_number >= $from AND ${ACTIVITY_CONDITION} ORDER BY row LIMIT ${PAGE}`,
        { paths, from, activitySinceMs: activitySince(this.clock.now()) },
      ),
    );
  }
}

function nextPage(rows: readonly ActivityRow[]): number | null {
  const last = rows[PAGE - 1];
  return last === undefined ? null : Number(last.row) + 1;
}

/** Each key once: DynamoDB refuses a batch that has one twice. */
function toDeletes(rows: readonly ActivityRow[], positionOf: (row: ActivityRow) => string): WriteRequest[] {
  const keys = rows.map((row) => ({
    userId: { S: row.userId },
    position: { S: positionOf(row) },
  }));
  const distinct = new Map(keys.map((key) => [JSON.stringify(key), key]));
  return [...distinct.values()].map((Key) => ({ DeleteRequest: { Key } }));
}

function toWrite({ row: _row, at, micros, ...fields }: ActivityRow): WriteRequest {
  const event = {
    ...fields,
    at: formatInstant(Number(at)),
    value: micros === null ? null : formatMoney(micros),
  };
  const Item = {
    userId: { S: fields.userId },
    position: { S: activityPosition({ ...fields, at }) },
    event: { S: JSON.stringify(event, (_key, value: unknown) => value ?? undefined) },
  };
  return { PutRequest: { Item } };
}
