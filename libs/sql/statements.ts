import { type EntityManager, type FindOptionsWhere, In, type ObjectLiteral, type ObjectType } from 'typeorm';
import { chunk } from '#core';

/** Keeps a statement well under MySQL's packet limit and SQLite's limit on parameters. */
export const ROWS_PER_STATEMENT = 500;

/** Inserts the rows whose primary key is free, and leaves the others as they are. */
export function insertIfAbsent<Row extends ObjectLiteral>(
  db: EntityManager,
  entity: ObjectType<Row>,
  rows: readonly Row[],
): Promise<void> {
  // Setting the key to itself, because MySQL's INSERT IGNORE would also switch strict mode off.
  return insertOrSet(db, entity, rows, 'primaryColumns');
}

/** Inserts the rows, or replaces those with the same primary key. */
export function upsertAll<Row extends ObjectLiteral>(
  db: EntityManager,
  entity: ObjectType<Row>,
  rows: readonly Row[],
): Promise<void> {
  return insertOrSet(db, entity, rows, 'columns');
}

async function insertOrSet<Row extends ObjectLiteral>(
  db: EntityManager,
  entity: ObjectType<Row>,
  rows: readonly Row[],
  set: 'primaryColumns' | 'columns',
): Promise<void> {
  const names = (which: typeof set): string[] =>
    db.dataSource.getMetadata(entity)[which].map((column) => column.databaseName);
  for (const some of chunk(rows, ROWS_PER_STATEMENT))
    await db
      .createQueryBuilder()
      .insert()
      .into(entity)
      .values(some)
      .orUpdate(names(set), names('primaryColumns'))
      .updateEntity(false)
      .execute();
}

/** The rows whose `column` has one of any number of values. */
export async function findAllIn<Row extends ObjectLiteral>(
  db: EntityManager,
  entity: ObjectType<Row>,
  column: keyof Row & string,
  values: readonly string[],
  where: FindOptionsWhere<Row> = {},
): Promise<Row[]> {
  const pages: Row[][] = [];
  for (const some of chunk([...new Set(values)], ROWS_PER_STATEMENT))
    pages.push(await db.findBy(entity, { ...where, [column]: In(some) }));
  return pages.flat();
}

/** Whether `SELECT 1 FROM ${from}` finds a row. For polls, where TypeORM would take longer to build the query than SQL to answer. */
export async function hasRow(db: EntityManager, from: string, parameters: unknown[] = []): Promise<boolean> {
  return (await db.query<unknown[]>(`SELECT 1 FROM ${from} LIMIT 1`, parameters)).length > 0;
}

export function isDuplicateKey(error: unknown): boolean {
  const { code } = error as { code?: string };
  return (
    code === 'ER_DUP_ENTRY' || code === 'SQLITE_CONSTRAINT_PRIMARYKEY' || code === 'SQLITE_CONSTRAINT_UNIQUE'
  );
}

/** Adds to a column of the row with this key, making the row if need be. It stays locked until the transaction ends. */
export async function insertOrIncrement<Row extends ObjectLiteral>(
  db: EntityManager,
  entity: ObjectType<Row>,
  key: Partial<Row>,
  column: keyof Row & string,
  by: number = 1,
): Promise<void> {
  const names = Object.keys(key).join(', ');
  const values: unknown[] = Object.values(key);
  const onConflict =
    db.dataSource.options.type === 'mysql'
      ? 'ON DUPLICATE KEY UPDATE'
      : `ON CONFLICT (${names}) DO UPDATE SET`;
  await db.query(
    `INSERT INTO ${db.dataSource.getMetadata(entity).tableName} (${names}, ${column})
     VALUES (${'?, '.repeat(values.length)}?) ${onConflict} ${column} = ${column} + ?`,
    [...values, by, by],
  );
}
