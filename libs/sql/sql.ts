import { setImmediate } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { DataSource, EntityManager, QueryRunner } from 'typeorm';
import { UNAVAILABLE, errorMessage } from '#core';
import { StartupError, backoffMs, isOutage, pause, waitAtMost, withDeadline } from '#runtime';
import { type SqlSchema, createDataSource } from './data-source.js';

type Work<Result> = (db: EntityManager) => Promise<Result>;

export interface WriteOptions {
  /**
   * False for writes that matter only to running processes, such as leases and heartbeats. SQLite then commits without
   * waiting for the disk, which would hold up the event loop. Only a loss of power can undo such a commit, and never
   * one that a synced commit has followed. It makes no difference on MySQL.
   */
  readonly synced?: boolean;
}

interface MysqlConnection {
  destroy(): void;
}

const DEADLOCK_OR_LOCK_TIMEOUT = new Set([1205, 1213]);
const READ_ONLY_SERVER = new Set([1290, 1792, 1836]);
const SERVER_GOING_AWAY = new Set([1040, 1053, 1927]);
/** More than the pool holds, since after a failover every pooled connection may lead to the old writer. */
const MAX_ATTEMPTS = 12;
const DEADLINE_MS = 10_000;
const SQLITE_TURN_MS = 2;
const NEEDS_TLS =
  'this MySQL user cannot log in over a plain connection. Add ?sslCa=FILE to the URL, or on a network that you trust, ?allowPublicKeyRetrieval=true.';

/**
 * The only way to SQL. Work may run again after a deadlock or failover, so it does nothing but SQL, and it
 * passes `db` on rather than call this class again: SQLite has one connection, behind one mutex.
 */
export class Sql {
  private readonly sqliteMutex = pLimit(1);
  private readonly preparedConnections = new WeakSet<MysqlConnection>();
  private isSqliteSynced = true;
  /** The event loop's current turn, if SQLite has worked in it. */
  private sqliteTurn: { readonly beganAt: number; readonly ended: Promise<void> } | undefined;

  private constructor(readonly dataSource: DataSource) {}

  static async connect(databaseUrl: string, schema: SqlSchema): Promise<Sql> {
    try {
      return new Sql(await createDataSource(databaseUrl, schema).initialize());
    } catch (error) {
      const reason = codeOf(error) === 'PUBLIC_KEY_RETRIEVAL_NOT_ALLOWED' ? NEEDS_TLS : errorMessage(error);
      throw new StartupError(`ENDCAP_DATABASE_URL: cannot open the database: ${reason}`);
    }
  }

  get isMysql(): boolean {
    return this.dataSource.options.type === 'mysql';
  }

  /** For reads, and for writes that are safe to repeat. */
  async run<Result>(work: Work<Result>, { synced = true }: WriteOptions = {}): Promise<Result> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await (this.isMysql
          ? this.runOnMysql(work)
          : this.sqliteMutex(() => this.runOnSqlite(work, synced)));
      } catch (error) {
        const { errno = 0 } = error as { errno?: number };
        const tookNoEffect = DEADLOCK_OR_LOCK_TIMEOUT.has(errno) || READ_ONLY_SERVER.has(errno);
        if (tookNoEffect && attempt < MAX_ATTEMPTS) await pause(backoffMs(attempt, 5, 200));
        else if (tookNoEffect || isUnreachable(error))
          throw UNAVAILABLE.because(`SQL failed: ${codeOf(error)}`);
        else throw error;
      }
    }
  }

  /** TypeORM knows of the transaction, so `save`, `remove` and a nested `db.transaction` all take part in it. */
  transaction<Result>(work: Work<Result>, options?: WriteOptions): Promise<Result> {
    return this.run(async (db) => {
      const runner = db.queryRunner as QueryRunner;
      try {
        await runner.startTransaction();
        // TypeORM begins a deferred transaction, whose first write would fail at once rather than wait for other processes.
        if (!this.isMysql) for (const statement of ['ROLLBACK', 'BEGIN IMMEDIATE']) await db.query(statement);
        const result = await work(db);
        await runner.commitTransaction();
        return result;
      } catch (error) {
        await runner.rollbackTransaction().catch(() => this.discardSqliteRunner());
        throw error;
      }
    }, options);
  }

  close(): Promise<void> {
    return waitAtMost(this.dataSource.destroy(), 1000);
  }

  private async runOnSqlite<Result>(work: Work<Result>, synced: boolean): Promise<Result> {
    await this.giveWay();
    const { manager } = this.dataSource.createQueryRunner();
    if (synced !== this.isSqliteSynced) {
      await manager.query(`PRAGMA synchronous = ${synced ? 'FULL' : 'NORMAL'}`);
      this.isSqliteSynced = synced;
    }
    return work(manager);
  }

  /**
   * SQLite's driver is synchronous, so all the work that waits for it would run in one turn, and hold up requests.
   * Never within a transaction: another connection of this process would block the thread while it waited for the lock.
   */
  private async giveWay(): Promise<void> {
    const now = performance.now();
    this.sqliteTurn ??= { beganAt: now, ended: setImmediate().then(() => (this.sqliteTurn = undefined)) };
    if (now - this.sqliteTurn.beganAt > SQLITE_TURN_MS) await this.sqliteTurn.ended;
  }

  /** SQLite may have rolled back by itself, as on a full disk. Its shared runner would think the transaction still open. */
  private discardSqliteRunner(): void {
    if (!this.isMysql) Object.assign(this.dataSource.driver, { queryRunner: undefined });
  }

  /** The deadline includes the wait for a connection, which is long when the server accepts and does not answer. */
  private runOnMysql<Result>(work: Work<Result>): Promise<Result> {
    const runner = this.dataSource.createQueryRunner();
    let connection: MysqlConnection | undefined;
    let abandoned = false;
    const attempt = async (): Promise<Result> => {
      try {
        connection = (await runner.connect()) as MysqlConnection;
        if (abandoned) throw new Error('Nobody is waiting any more.');
        await this.prepare(connection, runner);
        return await work(runner.manager);
      } catch (error) {
        // The pool evicts a demoted writer's connections only on a path that TypeORM does not take.
        if (READ_ONLY_SERVER.has((error as { errno?: number }).errno ?? 0)) connection?.destroy();
        throw error;
      } finally {
        await runner.release();
      }
    };
    return withDeadline(attempt(), DEADLINE_MS, () => {
      abandoned = true;
      connection?.destroy();
      throw UNAVAILABLE.because(`SQL did not answer within ${DEADLINE_MS / 1000} s`);
    });
  }

  /** Aurora's default mode truncates bad values. READ COMMITTED lets a read after a lock see the latest rows. */
  private async prepare(connection: MysqlConnection, runner: QueryRunner): Promise<void> {
    if (this.preparedConnections.has(connection)) return;
    await runner.query(
      "SET SESSION sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', innodb_lock_wait_timeout = 3",
    );
    await runner.query('SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED');
    this.preparedConnections.add(connection);
  }
}

function isUnreachable(error: unknown): boolean {
  const {
    fatal,
    errno = 0,
    code = '',
    message,
  } = error as Error & { fatal?: boolean; errno?: number; code?: string };
  return (
    fatal === true ||
    SERVER_GOING_AWAY.has(errno) ||
    /^(PROTOCOL_|SQLITE_(BUSY|FULL|IOERR))/.test(code) ||
    message === 'Queue limit reached.' ||
    isOutage(error)
  );
}

function codeOf(error: unknown): string {
  return (error as { code?: string }).code ?? errorMessage(error);
}
