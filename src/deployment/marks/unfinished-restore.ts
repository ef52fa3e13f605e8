import { randomUUID } from 'node:crypto';
import { StartupError } from '#runtime';
import { type Sql, isDuplicateKey } from '#sql';
import { listTables } from './sql-tables.js';

/** No migration makes this table: a restore's first write creates it, and its last drops it. */
export const UNFINISHED_RESTORE_TABLE = 'unfinished_restore';

const HEARTBEAT_MS = 500;

export interface UnfinishedRestore {
  /** Which export is being restored, and when that was made. */
  readonly checksum: string;
  readonly exportedAt: string;
  /** What the other stores are marked with meanwhile, so that no deployment takes them for its own. */
  readonly mark: string;
  /** Once `loaded`, only the marks remain to be written. */
  readonly state: 'loading' | 'loaded';
}

export async function refuseUnfinishedRestore(sql: Sql): Promise<void> {
  if (!(await listTables(sql)).includes(UNFINISHED_RESTORE_TABLE)) return;
  throw new StartupError(
    'A restore into these stores has not finished, so they hold only part of the data. If it is no longer running, run the same `endcap restore` again.',
  );
}

export async function findUnfinishedRestore(sql: Sql): Promise<UnfinishedRestore | undefined> {
  if (!(await listTables(sql)).includes(UNFINISHED_RESTORE_TABLE)) return undefined;
  const select = `SELECT checksum, exportedAt, mark, state FROM ${UNFINISHED_RESTORE_TABLE}`;
  return (await sql.run((db) => db.query<UnfinishedRestore[]>(select)))[0];
}

/** Records that a restore has begun. If two begin at once, one is refused. */
export async function beginRestore(
  sql: Sql,
  checksum: string,
  exportedAt: string,
): Promise<UnfinishedRestore> {
  const mark = `restoring-${randomUUID()}`;
  await sql.run(async (db) => {
    await db.query(
      `CREATE TABLE IF NOT EXISTS ${UNFINISHED_RESTORE_TABLE} (
         singleton bigint PRIMARY KEY, checksum varchar(64) NOT NULL, exportedAt varchar(32) NOT NULL,
         mark varchar(64) NOT NULL, state varchar(16) NOT NULL, heartbeat bigint NOT NULL
       )`,
    );
    await db
      .query(`INSERT INTO ${UNFINISHED_RESTORE_TABLE} VALUES (1, ?, ?, ?, 'loading', 0)`, [
        checksum,
        exportedAt,
        mark,
      ])
      .catch((error: unknown) => {
        throw isDuplicateKey(error)
          ? new StartupError('Another restore into this database has begun.')
          : error;
      });
  });
  return { checksum, exportedAt, mark, state: 'loading' };
}

/** Lets a second restore tell one that is running from one that was interrupted. */
export function keepRestoreAlive(sql: Sql): Disposable {
  const beat = `UPDATE ${UNFINISHED_RESTORE_TABLE} SET heartbeat = heartbeat + 1`;
  // If SQL is failing, the restore's own statements say so.
  return setInterval(() => void sql.run((db) => db.query(beat)).catch(() => undefined), HEARTBEAT_MS);
}

export async function recordLoaded(sql: Sql): Promise<void> {
  await sql.run((db) => db.query(`UPDATE ${UNFINISHED_RESTORE_TABLE} SET state = 'loaded'`));
}

export async function endRestore(sql: Sql): Promise<void> {
  await sql.run((db) => db.query(`DROP TABLE ${UNFINISHED_RESTORE_TABLE}`));
}
