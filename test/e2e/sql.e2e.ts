import { SchedulerRegistry } from '@nestjs/schedule';
import { createConnection } from 'mysql2/promise';
import { DataSource } from 'typeorm';
import { LeaseLostError, Metrics, Settings, SystemClock, TaskRunner, createLog } from '#runtime';
import { CounterRow, Sql, SqlLeases, nextValue } from '#sql';
import {
  addColumn,
  addIndex,
  changeRows,
  createTable,
  integer,
  nullable,
  primary,
  renameColumn,
  text,
  withDefault,
} from '../../src/migrations/steps.js';
import { SQL_SCHEMA } from '../../src/deployment/stores.js';
import { until } from '../support/eventually.ts';
import { times } from '../support/random.ts';
import { MYSQL_URL, useStack } from '../support/stack.ts';

const stack = useStack();
let sql;
beforeAll(async () => {
  sql = await Sql.connect(stack.env.ENDCAP_DATABASE_URL, SQL_SCHEMA);
});
afterAll(() => sql.close());

const counter = async (name) =>
  Number((await stack.sql('SELECT value FROM counters WHERE name = ?', [name]))[0]?.value ?? 0);

test('the migrations have not drifted from the entities', async () => {
  // As `mysql`, TypeORM takes MariaDB's way of showing "no default" for a default.
  const isMariaDb = MYSQL_URL && /MariaDB/.test((await stack.sql('SELECT VERSION() AS version'))[0].version);
  const inspected = await new DataSource({
    ...sql.dataSource.options,
    ...(isMariaDb && { type: 'mariadb' }),
  }).initialize();
  const { upQueries } = await inspected.driver.createSchemaBuilder().log();
  await inspected.destroy();
  expect(upQueries.map(({ query }) => query)).toEqual([]);
});

test('one transaction’s rollback never takes another’s write with it', async () => {
  const attempt = (number) =>
    sql.transaction(async (db) => {
      await nextValue(db, 'rollbacks');
      if (number % 2 === 1) throw new Error('rolled back');
    });
  await Promise.allSettled(times(20, attempt));
  expect(await counter('rollbacks')).toBe(10);
});

test('save, remove and a nested transaction take part in the transaction around them', async () => {
  const write = (name, ending) =>
    sql.transaction(async (db) => {
      await db.save(CounterRow, { name, value: 1 });
      await db.remove(CounterRow, await db.save(CounterRow, { name: `${name}-removed`, value: 1 }));
      const inner = db.transaction(async (nested) => {
        await nextValue(nested, name);
        throw new Error('inner');
      });
      await expect(inner).rejects.toThrow('inner');
      await ending();
    });
  await write('saved', () => undefined);
  await expect(write('unsaved', () => Promise.reject(new Error('outer')))).rejects.toThrow('outer');
  expect(await Promise.all(['saved', 'saved-removed', 'unsaved'].map(counter))).toEqual([1, 0, 0]);
});

test('a transaction that the database has ended by itself leaves the next one whole', async () => {
  const ended = sql.transaction(async (db) => {
    await db.query('ROLLBACK');
    throw new Error('disk full');
  });
  await expect(ended).rejects.toThrow('disk full');
  await sql.transaction((db) => db.save(CounterRow, { name: 'afterwards', value: 1 }));
  expect(await counter('afterwards')).toBe(1);
});

test('migrations alter a table that has rows, and each step can be repeated', async () => {
  const steps = [
    createTable(1, 'altered', { id: primary(text(8)), old: integer }),
    changeRows(2, 'fill', 'DELETE FROM altered', "INSERT INTO altered VALUES ('a', 7), ('A', 8)"),
    addColumn(3, 'altered', 'note', nullable(text(8))),
    renameColumn(4, 'altered', 'old', 'renamed'),
    addColumn(5, 'altered', 'format', withDefault(integer, 1)),
    addIndex(6, 'altered', 'altered_by_renamed', ['renamed']),
  ];
  for (const Step of steps.flatMap((step) => [step, step]))
    await sql.run((db) => new Step().up(db.queryRunner));
  expect(await stack.sql("SELECT * FROM altered WHERE id = 'a'")).toEqual([
    { id: 'a', renamed: 7, note: null, format: 1 },
  ]);
});

test('migrate is safe to race, and serve waits for it and refuses a newer database', async () => {
  const database = `${stack.env.ENDCAP_DATABASE_URL}_fresh`;
  if (MYSQL_URL) await stack.sql(`CREATE DATABASE ${database.split('/').at(-1)}`);
  const env = {
    ENDCAP_DATABASE_URL: database,
    ENDCAP_RESOURCE_PREFIX: stack.name('fresh'),
    ENDCAP_STORAGE_URL: `file:${stack.folder}/fresh-files`,
    ENDCAP_DATA_DIR: `${stack.folder}/fresh`,
    PORT: '0',
  };
  expect(await stack.run(['serve'], env)).toMatchObject({
    code: 1,
    output: expect.stringContaining('endcap migrate'),
  });
  expect(await Promise.all(times(3, () => stack.run(['migrate'], env)))).toMatchObject(
    times(3, () => ({ code: 0 })),
  );

  const fresh = await Sql.connect(database, SQL_SCHEMA);
  expect(await fresh.run((db) => db.query('SELECT name FROM migrations'))).toHaveLength(
    SQL_SCHEMA.migrations.length,
  );
  await fresh.run((db) =>
    db.query("INSERT INTO migrations (timestamp, name) VALUES (9999999999999, 'from_the_future')"),
  );
  await fresh.close();
  for (const command of ['serve', 'migrate'])
    expect(await stack.run([command], env)).toMatchObject({
      code: 1,
      output: expect.stringContaining('newer release'),
    });
});

if (MYSQL_URL) {
  test('whatever the server’s mode, a value that is too long is an error rather than cut', async () => {
    await expect(sql.transaction((db) => nextValue(db, 'x'.repeat(192)))).rejects.toThrow(/too long/);
  });

  test('the options in the database URL apply, so asking for TLS never falls back to plain text', async () => {
    await expect(
      Sql.connect(`${stack.env.ENDCAP_DATABASE_URL}?ssl=Amazon%20RDS`, SQL_SCHEMA),
    ).rejects.toThrow(/secure connection|certificate/);
  });

  test('a user’s first login works over verified TLS, and without TLS says what it lacks', async () => {
    const [{ certificate, version }] = await stack.sql(
      'SELECT @@ssl_cert AS certificate, VERSION() AS version',
    );
    const url = await stack.newMysqlUser();
    // MariaDB's passwords need neither TLS nor a key.
    if (!/MariaDB/.test(version))
      await expect(Sql.connect(url.href, SQL_SCHEMA)).rejects.toThrow('?sslCa=FILE');
    Object.assign(url, { hostname: 'localhost', search: `sslCa=${certificate}` });
    const secure = await Sql.connect(url.href, SQL_SCHEMA);
    const [cipher] = await secure.run((db) => db.query("SHOW SESSION STATUS LIKE 'Ssl_cipher'"));
    await secure.close();
    expect(cipher.Value).toMatch(/AES|CHACHA/);
  });

  test('a deadlock runs the whole transaction again', async () => {
    const locked = times(2, () => Promise.withResolvers());
    let runs = 0;
    const cross = (mine, theirs) =>
      sql.transaction(async (db) => {
        runs++;
        await nextValue(db, `deadlock-${mine}`);
        locked[mine].resolve();
        await locked[theirs].promise;
        await nextValue(db, `deadlock-${theirs}`);
      });
    await Promise.all([cross(0, 1), cross(1, 0)]);
    expect([runs, await counter('deadlock-0'), await counter('deadlock-1')]).toEqual([3, 2, 2]);
  });

  test('after a failover, connections to the demoted writer are dropped', async () => {
    const allBusy = Promise.withResolvers();
    let busy = 0;
    const demote = async (db) => {
      await db.query('SET SESSION TRANSACTION READ ONLY');
      if (++busy === 10) allBusy.resolve();
      await allBusy.promise;
    };
    await Promise.all(times(10, () => sql.run(demote)));
    expect(await sql.transaction((db) => nextValue(db, 'failover'))).toBe(1);
  });

  test('a connection that the server kills gives 503, and the next one works', async () => {
    const admin = await createConnection(MYSQL_URL);
    const killed = sql.transaction(async (db) => {
      await nextValue(db, 'killed');
      await admin.query(`KILL ${(await db.query('SELECT CONNECTION_ID() AS id'))[0].id}`);
      await nextValue(db, 'killed');
    });
    await expect(killed).rejects.toMatchObject({ type: { status: 503 } });
    await admin.end();
    expect(await sql.transaction((db) => nextValue(db, 'killed'))).toBe(1);
  });
}

describe('leases', () => {
  const leasesAt = (nowMs) => new SqlLeases(sql, { now: () => nowMs }, 60_000);

  test('one caller gets each run, and a clock that ran ahead stalls nobody', async () => {
    const counts = [];
    for (const nowMs of [5000, 5999, 6000, 3_600_000, 7000, 7001]) {
      const taken = (await Promise.all(times(4, () => leasesAt(nowMs).take('task')))).filter(Boolean);
      await Promise.all(taken.map((lease) => lease.release(1000)));
      counts.push(taken.length);
    }
    expect(counts).toEqual([1, 0, 1, 1, 1, 0]);
  });

  test('a worker whose clock is behind leaves a lease alone while it is renewed, and takes it once it is not', async () => {
    const ahead = { nowMs: 3_600_000, now: () => ahead.nowMs };
    const behind = { elapsedMs: 0, now: () => behind.elapsedMs, monotonic: () => behind.elapsedMs };
    const leases = new SqlLeases(sql, behind, 60_000);
    const held = await new SqlLeases(sql, ahead, 60_000).take('skewed');
    for (let renewals = 0; renewals < 3; renewals++) {
      ahead.nowMs += 50_000;
      behind.elapsedMs += 50_000;
      await held.commit(() => Promise.resolve());
      expect(await leases.take('skewed')).toBeUndefined();
    }
    behind.elapsedMs += 60_000;
    const taken = await leases.take('skewed');
    expect(taken).toBeDefined();
    await Promise.all([held.release(), taken.release()]);
  });

  test('a periodic task takes its lease only once it has work', async () => {
    const [scheduler, clock] = [new SchedulerRegistry(), new SystemClock()];
    const leases = new SqlLeases(sql, clock, 60_000);
    const tasks = new TaskRunner(
      scheduler,
      leases,
      new Settings({}),
      clock,
      createLog('error'),
      new Metrics(),
    );
    let [looks, isWaiting] = [0, false];
    const hasWork = async () => ++looks > 0 && isWaiting;
    tasks.onOneWorker({ name: 'seldom', intervalMs: 20, hasWork }, async (lease) => {
      await lease.commit((db) => nextValue(db, 'seldom'));
      isWaiting = false;
    });
    try {
      await until(() => looks > 2);
      expect(await stack.sql("SELECT 1 FROM leases WHERE name = 'seldom'")).toEqual([]);
      isWaiting = true;
      await until(() => counter('seldom'));
    } finally {
      scheduler.deleteInterval('seldom');
      await tasks.beforeApplicationShutdown();
    }
  });

  test('on SQLite, what is committed through a lease is synced, although the lease itself is not', async () => {
    if (MYSQL_URL) return;
    const [NORMAL, FULL] = [[{ synchronous: 1 }], [{ synchronous: 2 }]];
    const readLevel = (db) => db.query('PRAGMA synchronous');
    let inRenewal;
    const onRenewal = async (db) => (inRenewal = await readLevel(db));
    const lease = await leasesAt(0).take('synced', { renewEveryMs: 10, onRenewal });
    for (let round = 0; round < 3; round++) {
      inRenewal = undefined;
      expect(await until(() => inRenewal)).toEqual(NORMAL);
      expect(await lease.commit(readLevel)).toEqual(FULL);
    }
    await lease.release();
    expect(await sql.run(readLevel)).toEqual(FULL);
  });

  test('a holder that wakes up late can neither commit nor free the lease of its successor', async () => {
    const stalled = await leasesAt(0).take('stalled');
    const successor = await leasesAt(60_000).take('stalled');
    await expect(stalled.commit((db) => nextValue(db, 'stalled'))).rejects.toThrow(LeaseLostError);
    await stalled.release();
    expect([stalled.signal.aborted, successor.signal.aborted]).toEqual([true, false]);
    expect(await leasesAt(60_000).isTaken('stalled')).toBe(true);
    expect(await successor.commit((db) => nextValue(db, 'stalled'))).toBe(1);
    await successor.release();
    expect(await stack.sql("SELECT 1 FROM leases WHERE name = 'stalled'")).toEqual([]);
  });

  test('a lease renews itself, and its work is stopped when another worker has taken it', async () => {
    let nowMs = 0;
    const onRenewal = (db) => nextValue(db, `renewed-at-${nowMs}`);
    const first = await new SqlLeases(sql, { now: () => nowMs }, 60_000).take('renewed', {
      renewEveryMs: 20,
      onRenewal,
    });
    nowMs = 50_000;
    await until(async () => (await counter('renewed-at-50000')) > 1);
    expect(await leasesAt(100_000).take('renewed')).toBeUndefined();
    const second = await leasesAt(110_000).take('renewed');
    await until(() => first.signal.aborted);
    await Promise.all([first.release(), second.release()]);
  });

  test('the work is stopped when renewals fail until the lease has run out, and the row is swept later', async () => {
    const onRenewal = () => Promise.reject(new Error('SQL is down.'));
    const lease = await leasesAt(0).take('cut-off', { durationMs: 100, onRenewal });
    await until(() => lease.signal.aborted);
    await leasesAt(86_400_101).sweep();
    expect(await stack.sql("SELECT 1 FROM leases WHERE name = 'cut-off'")).toEqual([]);
  });
});

test('one piece of work after another lets the event loop go on', async () => {
  let hasTurned = false;
  setImmediate(() => (hasTurned = true));
  for (let count = 0; !hasTurned && count < 100_000; count++) await sql.run((db) => db.query('SELECT 1'));
  expect(hasTurned).toBe(true);
});

test('a long transaction does not deadlock with a second connection of the same process', async () => {
  const other = await Sql.connect(stack.env.ENDCAP_DATABASE_URL, SQL_SCHEMA);
  const [second] = await sql.transaction(async (db) => {
    await nextValue(db, 'contended');
    const waiting = new Promise((resolve) => setImmediate(resolve)).then(() =>
      other.transaction((otherDb) => nextValue(otherDb, 'contended')),
    );
    for (let count = 0; count < (MYSQL_URL ? 1 : 2000); count++) await db.query('SELECT 1');
    return [waiting];
  });
  await second;
  await other.close();
  expect(await counter('contended')).toBe(2);
});
