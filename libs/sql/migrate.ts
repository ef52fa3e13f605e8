import { MigrationExecutor, type QueryRunner } from 'typeorm';
import { StartupError } from '#runtime';
import type { Sql } from './sql.js';

const LOCK_WAIT_SECONDS = 600;

/** Applies the pending migrations. TypeORM takes no lock, so racing callers wait for each other here. */
export async function migrateSql(sql: Sql): Promise<void> {
  const runner = sql.dataSource.createQueryRunner();
  const executor = new MigrationExecutor(sql.dataSource, runner);
  executor.transaction = 'none';
  const migrate = async (): Promise<void> => {
    await refuseNewerDatabase(sql, executor);
    await executor.executePendingMigrations();
  };
  try {
    await (sql.isMysql ? withMysqlLock(runner, migrate) : sql.transaction(migrate));
  } finally {
    await runner.release();
  }
}

/** Stops a start on a database that is behind this release, or ahead of it. */
export async function assertMigrated(sql: Sql): Promise<void> {
  const executor = new MigrationExecutor(sql.dataSource);
  await refuseNewerDatabase(sql, executor);
  if ((await executor.getExecutedMigrations()).length < sql.dataSource.migrations.length) {
    throw new StartupError('The database is not up to date. Run `endcap migrate` first.');
  }
}

async function refuseNewerDatabase(sql: Sql, executor: MigrationExecutor): Promise<void> {
  const known = new Set(sql.dataSource.migrations.map((migration) => migration.name));
  const unknown = (await executor.getExecutedMigrations()).find(({ name }) => !known.has(name));
  if (unknown !== undefined) {
    throw new StartupError(`A newer release has migrated the database (${unknown.name}). Upgrade Endcap.`);
  }
}

async function withMysqlLock(runner: QueryRunner, work: () => Promise<void>): Promise<void> {
  const name = "CONCAT('endcap:', LEFT(DATABASE(), 50))";
  const [lock] = (await runner.query(`SELECT GET_LOCK(${name}, ${LOCK_WAIT_SECONDS}) AS taken`)) as {
    taken: unknown;
  }[];
  if (Number(lock?.taken) !== 1) throw new StartupError('Another `endcap migrate` is still running.');
  try {
    await work();
  } finally {
    await runner.query(`SELECT RELEASE_LOCK(${name})`);
  }
}
