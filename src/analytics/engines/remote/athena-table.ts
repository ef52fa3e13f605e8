import { randomUUID } from 'node:crypto';
import type { FileStore } from '#storage';
import type { EventFile } from '../../../events/index.js';
import { MEASURED_COLUMNS } from '../measurement.js';
import type { AthenaClient } from './athena-client.js';
import { type EventTable, type FileSelection, columnDefinitions, tableName } from './event-table.js';

export const QUERY_MANIFEST_FOLDER = 'query-manifests';

/**
 * A statement may have 256 KB, too little for the paths of years of files. So each query writes a manifest of its
 * own, which is a partition of this table. Athena works a projected partition out from the query, with none to register.
 */
export class AthenaTable implements EventTable {
  private readonly definition: string;
  private readonly name: string;

  constructor(
    private readonly client: AthenaClient,
    private readonly database: string,
    private readonly store: FileStore,
  ) {
    // DDL is in Hive's dialect, which escapes with a backslash.
    const location = store.url(`${QUERY_MANIFEST_FOLDER}/`).replace(/['\\]/g, '\\$&');
    this.definition = `(${columnDefinitions('STRING')})
      PARTITIONED BY (manifest STRING)
      ROW FORMAT SERDE 'org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe'
      STORED AS INPUTFORMAT 'org.apache.hadoop.hive.ql.io.SymlinkTextInputFormat'
      OUTPUTFORMAT 'org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat'
      LOCATION '${location}'
      TBLPROPERTIES ('projection.enabled' = 'true', 'projection.manifest.type' = 'injected',
        'storage.location.template' = '${location}\${manifest}/')`;
    this.name = tableName(this.definition);
  }

  async select(files: readonly EventFile[], signal: AbortSignal): Promise<FileSelection> {
    if (!(await this.client.hasTable(this.name, signal))) await this.create(signal);
    const id = randomUUID();
    const key = `${QUERY_MANIFEST_FOLDER}/${id}/symlink.txt`;
    await this.store.writeText(key, files.map((file) => `${this.store.url(file.key)}\n`).join(''));
    return {
      sql: `SELECT ${MEASURED_COLUMNS.join(', ')} FROM "${this.database}".${this.name} WHERE manifest = '${id}'`,
      // One that is left behind is swept, and is no reason to lose the figures.
      [Symbol.asyncDispose]: () => this.store.delete([key]).catch(() => undefined),
    };
  }

  private async create(signal: AbortSignal): Promise<void> {
    for (const sql of [
      `CREATE DATABASE IF NOT EXISTS \`${this.database}\``,
      `CREATE EXTERNAL TABLE IF NOT EXISTS \`${this.database}\`.${this.name} ${this.definition}`,
    ])
      await this.client.run({ sql }, signal);
  }
}
