import pLimit from 'p-limit';
import { chunk } from '#core';
import type { FileStore } from '#storage';
import { EVENT_FOLDER, type EventFile, dateOf } from '../../../events/index.js';
import { MEASURED_COLUMNS } from '../measurement.js';
import { type EventTable, type FileSelection, columnDefinitions, tableName } from './event-table.js';
import { type SqlClient, StatementRefusedError, literal } from './sql-client.js';

/**
 * The default of `hive.domain-compaction-threshold`. Given more paths, Trino opens every file between the first and
 * the last, even one that is half written or about to be deleted.
 */
const PATHS_PER_SCAN = 1000;

/** A Hive table over the event folder, with a partition for each day. A query names its files by `$path`. */
export class TrinoTable implements EventTable {
  private readonly definition: string;
  private readonly name: string;
  private readonly oneAtATime = pLimit(1);

  constructor(
    private readonly client: SqlClient,
    private readonly schema: string,
    private readonly store: FileStore,
  ) {
    this.definition = `(${columnDefinitions('VARCHAR')}, day VARCHAR)
      WITH (format = 'PARQUET', partitioned_by = ARRAY['day'], external_location = ${literal(this.locationOf(EVENT_FOLDER))})`;
    this.name = tableName(this.definition);
  }

  async select(files: readonly EventFile[], signal: AbortSignal): Promise<FileSelection> {
    await this.oneAtATime(() => this.addPartitions(datesOf(files), signal));
    const scans = chunk(
      files.toSorted((first, second) => first.day - second.day),
      PATHS_PER_SCAN,
    ).map((some) => {
      const paths = some.map((file) => literal(this.locationOf(file.key)));
      return `SELECT ${MEASURED_COLUMNS.join(', ')} FROM ${this.name}
        WHERE day IN (${datesOf(some).map(literal).join(',')}) AND "$path" IN (${paths.join(',')})`;
    });
    return { sql: scans.join(' UNION ALL '), [Symbol.asyncDispose]: () => Promise.resolve() };
  }

  private async addPartitions(dates: readonly string[], signal: AbortSignal): Promise<void> {
    const known = await this.readPartitions(signal);
    if (dates.every((date) => known.has(date))) return;
    const sql = `CALL system.sync_partition_metadata(${literal(this.schema)}, ${literal(this.name)}, 'ADD')`;
    await this.client.run({ sql }, signal);
  }

  /** Makes only what is missing, so that a user who may not make schemas can work in one that exists. */
  private async readPartitions(signal: AbortSignal): Promise<Set<unknown>> {
    try {
      const rows = await this.client.run({ sql: `SELECT day FROM "${this.name}$partitions"` }, signal);
      return new Set(rows.map(({ day }) => day));
    } catch (error) {
      const reason = error instanceof StatementRefusedError ? error.reason : undefined;
      if (reason !== 'SCHEMA_NOT_FOUND' && reason !== 'TABLE_NOT_FOUND') throw error;
      if (reason === 'SCHEMA_NOT_FOUND')
        await this.client.run({ sql: `CREATE SCHEMA IF NOT EXISTS "${this.schema}"` }, signal);
      await this.client.run({ sql: `CREATE TABLE IF NOT EXISTS ${this.name} ${this.definition}` }, signal);
      return new Set();
    }
  }

  /** Trino's locations look like URLs, but are not percent-encoded. */
  private locationOf(key: string): string {
    const path = this.store.localPath(key);
    return path === undefined ? this.store.url(key) : `file://${path}`;
  }
}

function datesOf(files: readonly EventFile[]): string[] {
  return [...new Set(files.map(({ day }) => day))].map(dateOf);
}
