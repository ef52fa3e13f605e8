import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { DuckDBInstance } from '@duckdb/node-api';
import { paginateScan } from '@aws-sdk/client-dynamodb';
import { MYSQL_URL } from './optional-inputs.ts';

/** The tables and files of a stack that hold the text, whatever their format. */
export async function placesHolding(stack, text) {
  const places = [];
  for await (const [place, content] of storedContents(stack)) if (content.includes(text)) places.push(place);
  return [...new Set(places)];
}

/** Writes a file into a stack's storage, behind the service's back. */
export async function plant(stack, key, Body) {
  if (!stack.filesFolder) return stack.s3.putObject({ Bucket: 'endcap', Key: `data/${key}`, Body });
  mkdirSync(dirname(join(stack.filesFolder, key)), { recursive: true });
  return writeFileSync(join(stack.filesFolder, key), Body);
}

async function* storedContents(stack) {
  const { TableNames } = await stack.dynamo.listTables({});
  for (const TableName of TableNames.filter((name) => name.startsWith(stack.name('')))) {
    for await (const { Items } of paginateScan({ client: stack.dynamo }, { TableName, ConsistentRead: true }))
      yield [`dynamodb:${TableName.slice(stack.name('').length)}`, JSON.stringify(Items)];
  }
  const tables = await stack.sql(
    MYSQL_URL ? 'SHOW TABLES' : "SELECT name FROM sqlite_master WHERE type = 'table'",
  );
  for (const [table] of tables.map(Object.values))
    yield [`sql:${table}`, JSON.stringify(await stack.sql(`SELECT * FROM \`${table}\``))];

  const duckDb = await DuckDBInstance.create();
  const connection = await duckDb.connect();
  const folder = mkdtempSync(join(stack.folder, 'search-'));
  for (const [index, key] of (await stack.files('')).entries()) {
    // Workers go on deleting files meanwhile.
    const bytes = await stack.readBytes(key).catch(() => undefined);
    if (bytes === undefined) continue;
    if (bytes.subarray(0, 4).toString() === 'PAR1') {
      const path = join(folder, `${index}.parquet`);
      writeFileSync(path, bytes);
      // Its statistics hold the least and greatest ids, uncompressed.
      yield [`file:${key}`, bytes.toString('latin1')];
      yield [
        `file:${key}`,
        JSON.stringify((await connection.runAndReadAll('FROM read_parquet($path)', { path })).getRowsJson()),
      ];
    } else {
      yield [`file:${key}`, (bytes[0] === 0x1f && bytes[1] === 0x8b ? gunzipSync(bytes) : bytes).toString()];
    }
  }
  connection.closeSync();
  duckDb.closeSync();
  rmSync(folder, { recursive: true });
}
