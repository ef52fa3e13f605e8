import {
  type ColumnType,
  type MigrationInterface,
  type QueryRunner,
  Table,
  TableColumn,
  type TableColumnOptions,
  TableIndex,
  type TableIndexOptions,
} from 'typeorm';

export type Migration = new () => MigrationInterface;

type Column = Omit<TableColumnOptions, 'name'>;

type Index = readonly string[] | { readonly unique: readonly string[] };

export const integer: Column = { type: 'bigint' };
export const real: Column = { type: 'double' };
export const flag: Column = { type: 'boolean' };
export const json: Column = { type: 'text' };

export function text(length: number): Column {
  return { type: 'varchar', length: String(length) };
}

export function primary(column: Column): Column {
  return { ...column, isPrimary: true };
}

export function nullable(column: Column): Column {
  return { ...column, isNullable: true };
}

export function withDefault(column: Column, value: number | string): Column {
  return { ...column, default: typeof value === 'string' ? `'${value}'` : value };
}

/** Ids are exact, and MySQL's default collations ignore case. No id ends in a space, which this one would ignore. */
const MYSQL_TABLE_OPTIONS = 'InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin';

/**
 * One step, which must be safe to repeat: MySQL commits DDL at once, so a crash can come between a statement and
 * TypeORM's record of it. TypeORM orders migrations by the 13 digits that end their names.
 */
export function step(order: number, name: string, up: (runner: QueryRunner) => Promise<unknown>): Migration {
  return class implements MigrationInterface {
    readonly name = `${name}_${order}`;
    readonly up = up;

    down(): never {
      throw new Error('Migrations only go forward. To go back, restore a backup.');
    }
  };
}

export function createTable(
  order: number,
  name: string,
  columns: Readonly<Record<string, Column>>,
  indexes: Readonly<Record<string, Index>> = {},
): Migration {
  return step(order, `create_${name}`, (runner) => {
    const table = new Table({
      name,
      engine: MYSQL_TABLE_OPTIONS,
      columns: Object.entries(columns).map(([columnName, column]) => toColumn(runner, columnName, column)),
      indices: Object.entries(indexes).map(([indexName, index]) => toIndex(indexName, index)),
    });
    return runner.createTable(table, true);
  });
}

export function dropTable(order: number, name: string): Migration {
  return step(order, `drop_${name}`, (runner) => runner.dropTable(name, true));
}

/** The column must be nullable or have a default, for the rows that are there already. */
export function addColumn(order: number, table: string, name: string, column: Column): Migration {
  return step(order, `add_${table}_${name}`, async (runner) => {
    if (await runner.hasColumn(table, name)) return;
    await runner.addColumn(await loadTable(runner, table), new TableColumn(toColumn(runner, name, column)));
  });
}

export function dropColumn(order: number, table: string, name: string): Migration {
  return step(order, `drop_${table}_${name}`, async (runner) => {
    if (await runner.hasColumn(table, name)) await runner.query(`ALTER TABLE ${table} DROP COLUMN ${name}`);
  });
}

export function renameColumn(order: number, table: string, from: string, to: string): Migration {
  return step(order, `rename_${table}_${from}`, async (runner) => {
    // TypeORM's own would restate the column from what it reads of it, which it misreads on MariaDB.
    if (await runner.hasColumn(table, from))
      await runner.query(`ALTER TABLE ${table} RENAME COLUMN ${from} TO ${to}`);
  });
}

export function widenText(order: number, table: string, name: string, length: number): Migration {
  return step(order, `widen_${table}_${name}`, async (runner) => {
    // On MySQL, TypeORM's own would drop the column and add it again.
    if (runner.dataSource.options.type === 'mysql')
      return runner.query(`ALTER TABLE ${table} MODIFY ${name} varchar(${length}) NOT NULL`);
    const loaded = await loadTable(runner, table);
    const column = loaded.findColumnByName(name) as TableColumn;
    return runner.changeColumn(loaded, column, Object.assign(column.clone(), { length: String(length) }));
  });
}

export function addIndex(order: number, table: string, name: string, index: Index): Migration {
  return step(order, `add_${name}`, async (runner) => {
    const loaded = await loadTable(runner, table);
    if (!loaded.indices.some((present) => present.name === name))
      await runner.createIndex(loaded, new TableIndex(toIndex(name, index)));
  });
}

export function dropIndex(order: number, table: string, name: string): Migration {
  return step(order, `drop_${name}`, async (runner) => {
    const loaded = await loadTable(runner, table);
    if (loaded.indices.some((present) => present.name === name)) await runner.dropIndex(loaded, name);
  });
}

/** Changes data, all or nothing. The statements must change nothing when they run a second time. */
export function changeRows(order: number, name: string, ...statements: string[]): Migration {
  return step(order, name, (runner) =>
    runner.manager.transaction(async (db) => {
      for (const statement of statements) await db.query(statement);
    }),
  );
}

/** Has workers run the `Upgrade` of this name, if the query `oldData` finds a row. In a new deployment it must find none. */
export function scheduleUpgrade(order: number, name: string, oldData: string): Migration {
  return changeRows(
    order,
    `schedule_${name.replaceAll('-', '_')}`,
    `DELETE FROM pending_upgrades WHERE name = '${name}'`,
    `INSERT INTO pending_upgrades (name) SELECT '${name}' FROM (SELECT 1 AS one) once WHERE EXISTS (${oldData})`,
  );
}

/** Reads a table's present shape. Given only its name, TypeORM would use what it cached before the earlier steps. */
async function loadTable(runner: QueryRunner, name: string): Promise<Table> {
  const table = await runner.getTable(name);
  if (table === undefined) throw new Error(`The table ${name} is missing.`);
  return table;
}

function toColumn({ dataSource }: QueryRunner, name: string, column: Column): TableColumnOptions {
  return { ...column, name, type: dataSource.driver.normalizeType({ type: column.type as ColumnType }) };
}

function toIndex(name: string, index: Index): TableIndexOptions {
  return 'unique' in index
    ? { name, columnNames: [...index.unique], isUnique: true }
    : { name, columnNames: [...index] };
}
