import type { EntityManager, ObjectLiteral, ObjectType } from 'typeorm';
import { chunk } from '#core';

/** Keeps a statement well under MySQL's packet limit and SQLite's limit on parameters. */
export const ROWS_PER_STATEMENT = 500;

/** Inserts the rows whose primary key is free, and leaves the others as they are. */
export async function insertIfAbsent<Row extends ObjectLiteral>(
  db: EntityManager,
  entity: ObjectType<Row>,
  rows: readonly Row[],
): Promise<void> {
  const key = db.dataSource.getMetadata(entity).primaryColumns.map((column) => column.databaseName);
  for (const some of chunk(rows, ROWS_PER_STATEMENT)) {
    // Setting the key to itself, because MySQL's INSERT IGNORE would also switch strict mode off.
    await db
      .createQueryBuilder()
      .insert()
      .into(entity)
      .values(some)
      .orUpdate(key, key)
      .updateEntity(false)
      .execute();
  }
}

export function isDuplicateKey(error: unknown): boolean {
  const { code } = error as { code?: string };
  return (
    code === 'ER_DUP_ENTRY' || code === 'SQLITE_CONSTRAINT_PRIMARYKEY' || code === 'SQLITE_CONSTRAINT_UNIQUE'
  );
}

/** Adds one to a column of the row with this key, making the row if need be. It stays locked until the transaction ends. */
export async function insertOrIncrement<Row extends ObjectLiteral>(
  db: EntityManager,
  entity: ObjectType<Row>,
  key: Partial<Row>,
  column: keyof Row & string,
): Promise<void> {
  const names = Object.keys(key).join(', ');
  const values = Object.values(key);
  const onConflict =
    db.dataSource.options.type === 'mysql'
      ? 'ON DUPLICATE KEY UPDATE'
      : `ON CONFLICT (${names}) DO UPDATE SET`;
  await db.query(
    `INSERT INTO ${db.dataSource.getMetadata(entity).tableName} (${names}, ${column})
     VALUES (${'?, '.repeat(values.length)}1) ${onConflict} ${column} = ${column} + 1`,
    values,
  );
}
