import {
  type ColumnType,
  type MigrationInterface,
  type QueryRunner,
  Table,
  type TableColumnOptions,
} from 'typeorm';

export type Migration = new () => MigrationInterface;

type Column = Omit<TableColumnOptions, 'name'>;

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

/** Ids are exact, and MySQL's default collations ignore case. No id ends in a space, which this one would ignore. */
const MYSQL_TABLE_OPTIONS = 'InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin';

/**
 * A migration of one statement that is safe to repeat. MySQL commits DDL at once, so a crash can come between the
 * statement and TypeORM's record of it. TypeORM orders migrations by the 13 digits that end their names.
 */
export function createTable(
  order: number,
  name: string,
  columns: Readonly<Record<string, Column>>,
  indexes: Readonly<Record<string, readonly string[] | { readonly unique: readonly string[] }>> = {},
): Migration {
  return class implements MigrationInterface {
    readonly name = `create_${name}_${order}`;

    up(runner: QueryRunner): Promise<void> {
      const { driver } = runner.dataSource;
      const table = new Table({
        name,
        engine: MYSQL_TABLE_OPTIONS,
        columns: Object.entries(columns).map(([columnName, column]) => ({
          ...column,
          name: columnName,
          type: driver.normalizeType({ type: column.type as ColumnType }),
        })),
        indices: Object.entries(indexes).map(([indexName, index]) =>
          'unique' in index
            ? { name: indexName, columnNames: [...index.unique], isUnique: true }
            : { name: indexName, columnNames: [...index] },
        ),
      });
      return runner.createTable(table, true);
    }

    down(runner: QueryRunner): Promise<void> {
      return runner.dropTable(name, true);
    }
  };
}
