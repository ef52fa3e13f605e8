import { StartupError } from '#runtime';
import { Sql, migrateSql } from '#sql';
import { MIGRATIONS } from '../../migrations/index.js';
import { listTables } from '../marks/sql-tables.js';

/** TypeORM's record of the migrations that have run. It is not exported: a restore fills it by running them. */
export const MIGRATIONS_TABLE = 'migrations';

export interface SqlColumn {
  readonly name: string;
  /** As the migration declared it, such as `varchar(64)`. */
  readonly type: string;
}

export interface SqlTable {
  readonly name: string;
  readonly columns: readonly SqlColumn[];
  readonly key: readonly string[];
  /** Whether a new deployment has rows in it. */
  readonly isSeeded: boolean;
}

export function allMigrations(): string[] {
  return MIGRATIONS.map((Migration) => new Migration().name ?? '');
}

export async function executedMigrations(sql: Sql): Promise<string[]> {
  const select = `SELECT name FROM ${MIGRATIONS_TABLE} ORDER BY id`;
  return (await sql.run((db) => db.query<{ name: string }[]>(select))).map(({ name }) => name);
}

/** A connection that knows only these migrations, and so migrates no further. */
export function connectUpTo(databaseUrl: string, migrations: readonly string[]): Promise<Sql> {
  const known = allMigrations();
  const unknown = migrations.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new StartupError(`A newer release has migrated this data (${unknown}). Upgrade Endcap.`);
  return Sql.connect(databaseUrl, {
    entities: [],
    migrations: MIGRATIONS.filter((_, index) => migrations.includes(known[index] ?? '')),
  });
}

/** The tables that these migrations make, found by running them in memory. So a new table needs no code here. */
export async function tablesAfter(migrations: readonly string[]): Promise<SqlTable[]> {
  const sql = await connectUpTo('sqlite::memory:', migrations);
  try {
    await migrateSql(sql);
    const names = (await listTables(sql)).filter((name) => name !== MIGRATIONS_TABLE);
    return await Promise.all(names.map((name) => describeTable(sql, name)));
  } finally {
    await sql.close();
  }
}

export async function hasRows(sql: Sql, table: string): Promise<boolean> {
  const select = `SELECT 1 FROM ${sql.dataSource.driver.escape(table)} LIMIT 1`;
  return (await sql.run((db) => db.query<unknown[]>(select))).length > 0;
}

async function describeTable(sql: Sql, name: string): Promise<SqlTable> {
  const columns = await sql.run((db) =>
    db.query<(SqlColumn & { pk: number })[]>(
      'SELECT name, lower(type) AS type, pk FROM pragma_table_info(?)',
      [name],
    ),
  );
  const key = columns.filter(({ pk }) => pk > 0).sort((first, second) => first.pk - second.pk);
  if (key.length === 0) throw new Error(`The table ${name} needs a primary key, to be read page by page.`);
  return { name, columns, key: key.map((column) => column.name), isSeeded: await hasRows(sql, name) };
}
