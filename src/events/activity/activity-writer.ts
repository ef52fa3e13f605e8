import { DeleteTableCommand, type WriteRequest } from '@aws-sdk/client-dynamodb';
import { Injectable, type OnApplicationBootstrap, type OnModuleInit } from '@nestjs/common';
import { BulkWriter, Dynamo, ensureTable, ifTableMissing } from '#aws';
import { Catalogs } from '#catalog';
import { Clock, HOUR_MS, formatInstant, formatMoney } from '#core';
import { DuckDb } from '#duckdb';
import { TaskRunner } from '#runtime';
import type { FileBatch, FileConsumer } from '../consumers/file-consumer.js';
import { FileConsumers } from '../consumers/file-consumers.js';
import { scanParquet } from '../files/layout.js';
import type { ActivityEvent } from './activity-event.js';
import {
  activityCondition,
  activityPosition,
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
export class ActivityWriter implements FileConsumer, OnModuleInit, OnApplicationBootstrap {
  readonly name = 'activity';
  readonly reads = 'events';
  readonly wants = activityCondition;
  readonly order = 'newest';
  readonly batch = { files: 1 };
  readonly pollMs = 500;

  constructor(
    private readonly consumers: FileConsumers,
    private readonly duckDb: DuckDb,
    private readonly catalogs: Catalogs,
    private readonly writer: BulkWriter,
    private readonly dynamo: Dynamo,
    private readonly tasks: TaskRunner,
    private readonly clock: Clock,
  ) {}

  onModuleInit(): void {
    this.consumers.register(this);
  }

  onApplicationBootstrap(): void {
    this.tasks.onOneWorker({ name: 'rotate-activity-tables', intervalMs: 6 * HOUR_MS }, () =>
      this.rotateTables(),
    );
  }

  /** Copies one page of a file, so that a newer file need not wait for all of a large one. */
  async consume({ files, position, lease, commit }: FileBatch): Promise<void> {
    using pinned = this.catalogs.pin();
    const rows = await this.readPage(await pinned.paths(files), position, lease.signal);
    const [first] = rows;
    if (first) await this.writer.write(activityTable(Number(first.at)).name, rows.map(toWrite), lease.signal);
    await commit(undefined, nextPage(rows) ?? undefined);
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

  private readPage(paths: readonly string[], from: number, signal: AbortSignal): Promise<ActivityRow[]> {
    return this.duckDb.run('activity', signal, (session) =>
      session.query<ActivityRow>(
        `SELECT file_row_number AS row, id, at_ms AS "at", type, user_id AS userId, session_id AS sessionId, domain, url, category,
                device, campaign_id AS campaignId, micros
         FROM ${scanParquet('$paths')} WHERE file_row_number >= $from AND ${activityCondition(this.clock.now())} ORDER BY row LIMIT ${PAGE}`,
        { paths, from },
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
