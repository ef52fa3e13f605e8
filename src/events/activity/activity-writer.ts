import { DeleteTableCommand, type WriteRequest } from '@aws-sdk/client-dynamodb';
import { Injectable, type OnApplicationBootstrap, type OnModuleInit } from '@nestjs/common';
import { BulkWriter, Dynamo, type Item, ensureTable, ifTableMissing, numberValue } from '#aws';
import { Catalogs } from '#catalog';
import { Clock, HOUR_MS } from '#core';
import { DuckDb } from '#duckdb';
import { TaskRunner } from '#runtime';
import { ErasureGate } from '../../privacy/index.js';
import type { FileBatch, FileConsumer } from '../consumers/file-consumer.js';
import { FileConsumers } from '../consumers/file-consumers.js';
import { SHOWN_COLUMNS, type ShownEvent, type ShownRow, scanEvents, showEvent } from '../fields/index.js';
import { FleetClock } from '../watermark/fleet-clock.js';
import {
  activityCondition,
  activityPosition,
  activityTable,
  activityTables,
  expiredActivityTables,
} from './activity-table.js';

const PAGE = 2000;

type ActivityRow = ShownRow & { readonly userId: string; readonly row: bigint };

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
    private readonly gate: ErasureGate,
    private readonly duckDb: DuckDb,
    private readonly catalogs: Catalogs,
    private readonly writer: BulkWriter,
    private readonly dynamo: Dynamo,
    private readonly tasks: TaskRunner,
    private readonly fleetClock: FleetClock,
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
    const readAt = this.clock.now();
    using pinned = this.catalogs.pin();
    const rows = await this.readPage(await pinned.paths(files), position, lease.signal);
    await this.put(rows, readAt, lease.signal);
    await commit(undefined, nextPage(rows) ?? undefined);
  }

  /**
   * Writes or deletes the items of the events in a local file of one day.
   * `readAt` is when the events were taken from the stored files.
   */
  async revise(path: string, change: 'write' | 'delete', readAt: number, signal: AbortSignal): Promise<void> {
    for (let from: number | null = 0; from !== null;) {
      const rows = await this.readPage([path], from, signal);
      if (rows[0] === undefined) return;
      if (change === 'write') await this.put(rows, readAt, signal);
      else
        await this.writer.write(
          activityTable(Number(rows[0].at)).name,
          rows.map((row) => ({ DeleteRequest: { Key: keyOf(row) } })),
          signal,
        );
      from = nextPage(rows);
    }
  }

  private async rotateTables(): Promise<void> {
    for (const table of activityTables(this.clock.now())) await ensureTable(this.dynamo, table);
    for (const { name } of expiredActivityTables(await this.fleetClock.readNow())) {
      await this.dynamo.client
        .send(new DeleteTableCommand({ TableName: this.dynamo.table(name) }))
        .catch(ifTableMissing(undefined));
    }
  }

  /** Each item keeps `readAt`, by which an erasure tells a write that lands late from the user's new activity. */
  private async put(rows: readonly ActivityRow[], readAt: number, signal: AbortSignal): Promise<void> {
    if (rows[0] === undefined) return;
    using _watch = this.gate.watch(
      rows.map(({ userId }) => userId),
      readAt,
    );
    await this.writer.write(
      activityTable(Number(rows[0].at)).name,
      rows.map((row) => toWrite(row, readAt)),
      signal,
    );
  }

  private readPage(paths: readonly string[], from: number, signal: AbortSignal): Promise<ActivityRow[]> {
    return this.duckDb.run('activity', signal, (session) =>
      session.query<ActivityRow>(
        `SELECT file_row_number AS row, ${SHOWN_COLUMNS}
         FROM ${scanEvents('$paths')} WHERE file_row_number >= $from AND ${activityCondition(this.clock.now())} ORDER BY row LIMIT ${PAGE}`,
        { paths, from },
      ),
    );
  }
}

function nextPage(rows: readonly ActivityRow[]): number | null {
  const last = rows[PAGE - 1];
  return last === undefined ? null : Number(last.row) + 1;
}

function keyOf(row: ActivityRow, shown: ShownEvent = showEvent(row)): Item {
  return { userId: { S: row.userId }, position: { S: activityPosition(shown) } };
}

function toWrite(row: ActivityRow, readAt: number): WriteRequest {
  const shown = showEvent(row);
  const event = { S: JSON.stringify(shown) };
  return { PutRequest: { Item: { ...keyOf(row, shown), readAt: numberValue(readAt), event } } };
}
