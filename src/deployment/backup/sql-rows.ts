import { chunkByWeight } from '#core';
import { ROWS_PER_STATEMENT, type Sql } from '#sql';
import type { SqlColumn, SqlTable } from './sql-schema.js';

/** A row as the driver gives it. MySQL answers BIGINT as text, which either database takes back as a number. */
export type Row = Readonly<Record<string, unknown>>;

/** Well under the smallest default for MySQL's packets, even if every character is escaped. */
const STATEMENT_CHARACTERS = 500_000;
const MYSQL_TEXT_BYTES = 65_535;

/** Reads a table page by page, in the order of its primary key. */
export async function* readRows(sql: Sql, table: SqlTable): AsyncGenerator<Row[]> {
  const key = table.key.map((name) => quote(sql, name));
  // Spelled out, since MySQL would scan from the start for `(a, b) > (?, ?)`.
  const afterLast = key
    .map((column, index) =>
      [...key.slice(0, index).map((before) => `${before} = ?`), `${column} > ?`].join(' AND '),
    )
    .join(' OR ');
  for (let last: Row | undefined; ;) {
    const lastKey = last === undefined ? [] : table.key.map((name) => last?.[name]);
    const select = `SELECT ${columnList(sql, table)} FROM ${quote(sql, table.name)}
      ${last === undefined ? '' : `WHERE ${afterLast}`} ORDER BY ${key.join(', ')} LIMIT ${ROWS_PER_STATEMENT}`;
    const parameters = lastKey.flatMap((_, index) => lastKey.slice(0, index + 1));
    const rows = await sql.run((db) => db.query<Row[]>(select, parameters));
    yield rows;
    if (rows.length < ROWS_PER_STATEMENT) return;
    last = rows.at(-1);
  }
}

export async function insertRows(sql: Sql, table: SqlTable, rows: readonly Row[]): Promise<void> {
  const tuples = rows.map((row) => table.columns.map(({ name }) => row[name]));
  const placeholders = `(${table.columns.map(() => '?').join(', ')})`;
  const limits = { maxWeight: STATEMENT_CHARACTERS, maxItems: ROWS_PER_STATEMENT };
  for (const some of chunkByWeight(tuples, (tuple) => JSON.stringify(tuple).length, limits)) {
    const insert = `INSERT INTO ${quote(sql, table.name)} (${columnList(sql, table)})
      VALUES ${some.map(() => placeholders).join(', ')}`;
    await sql.run((db) => db.query(insert, some.flat()));
  }
}

export async function deleteRows(sql: Sql, table: SqlTable): Promise<void> {
  await sql.run((db) => db.query(`DELETE FROM ${quote(sql, table.name)}`));
}

export async function dropTable(sql: Sql, name: string): Promise<void> {
  await sql.run((db) => db.query(`DROP TABLE ${quote(sql, name)}`));
}

/** Whether MySQL can hold a value. One from SQLite may be too long, since SQLite enforces no lengths. */
export function fitsMysql({ type }: SqlColumn, value: unknown): boolean {
  if (typeof value !== 'string') return true;
  if (type === 'text') return Buffer.byteLength(value) <= MYSQL_TEXT_BYTES;
  const characters = Number(/^varchar\((\d+)\)$/.exec(type)?.[1] ?? Infinity);
  return value.length <= characters || Array.from(value).length <= characters;
}

function columnList(sql: Sql, { columns }: SqlTable): string {
  return columns.map(({ name }) => quote(sql, name)).join(', ');
}

function quote(sql: Sql, name: string): string {
  return sql.dataSource.driver.escape(name);
}
