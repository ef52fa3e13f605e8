// Database: sqlite
import { readFileSync, readdirSync, rmSync } from 'node:fs';
import { getPriority } from 'node:os';
import { DuckDb } from '../../dist/libs/duckdb/duckdb.js';
import { Engine } from '../../dist/libs/duckdb/engine.js';
import { countDistinct } from '../../src/analytics/engines/sql/count-distinct.js';
import { until } from '../support/eventually.ts';
import { enginesOf, scratchFolder } from '../support/processes.ts';

const spillFolder = scratchFolder();
const engine = new Engine('test', { memoryMb: 128, threads: 1, niceness: 10, spillFolder });
afterEach(() => engine.stop());
afterAll(() => rmSync(spillFolder, { recursive: true }));

const ENDLESS = 'SELECT max(hash(range)) FROM range(1000000000000000)';
const run = (sql, signal = new AbortController().signal, parameters = {}) =>
  engine.withSession(signal, (session) => session.query(sql, parameters));
const enginePid = () => enginesOf(process.pid).test;

/** Whether any of the process's threads is running. */
function isBusy(pid) {
  return readdirSync(`/proc/${pid}/task`).some((thread) =>
    readFileSync(`/proc/${pid}/task/${thread}/stat`, 'utf8').includes(') R '),
  );
}

test("every thread of the process gives way to the service, V8's too", async () => {
  await run('SELECT 1');
  const priorities = readdirSync(`/proc/${enginePid()}/task`).map((thread) => getPriority(Number(thread)));
  expect(new Set(priorities)).toEqual(new Set([Math.max(getPriority(), 10)]));
});

test('values are parameters', async () => {
  expect(
    await run('SELECT $text AS text, $list[2] AS item', undefined, {
      text: "'; --",
      list: [1, 2],
      unused: 0,
    }),
  ).toEqual([{ text: "'; --", item: 2n }]);
});

test('an abort interrupts the statement, and leaves the process to others', async () => {
  const cancel = new AbortController();
  const endless = run(ENDLESS, cancel.signal);
  await run('SELECT 1');
  const pid = enginePid();
  await until(() => isBusy(pid));
  cancel.abort(new Error('cancelled'));
  await expect(endless).rejects.toThrow('cancelled');
  await until(() => !isBusy(pid));
  expect([await run('SELECT 1 AS one'), enginePid()]).toEqual([[{ one: 1 }], pid]);
});

test('work that waits for its lane gives up when it is cancelled, and never starts', async () => {
  const duckDb = new DuckDb({ analyticsMemoryMb: 256 }, { root: spillFolder });
  const [running, waiting] = [new AbortController(), new AbortController()];
  let started = false;
  const endless = duckDb.run('report', running.signal, (session) => session.query(ENDLESS));
  const behind = duckDb.run('report', waiting.signal, async () => (started = true));
  waiting.abort(new Error('cancelled'));
  await expect(behind).rejects.toThrow('cancelled');
  running.abort(new Error('enough'));
  await expect(endless).rejects.toThrow('enough');
  await duckDb.run('report', new AbortController().signal, (session) => session.query('SELECT 1'));
  duckDb.onApplicationShutdown();
  expect(started).toBe(false);
});

test('when the process dies, its statements fail and the next one starts another', async () => {
  const endless = run(ENDLESS);
  await run('SELECT 1');
  process.kill(enginePid(), 'SIGKILL');
  await expect(endless).rejects.toThrow('died');
  expect(await run('SELECT 1 AS one')).toEqual([{ one: 1 }]);
});

test('a distinct count that runs out of memory is split into passes, and stays exact', async () => {
  const counted = await engine.withSession(new AbortController().signal, async (session) => {
    // With nowhere to spill, these ids do not fit at once.
    await session.query("SET max_temp_directory_size = '1KB'");
    const statements = [];
    const scan = { select: (sql) => statements.push(sql) && session.query(sql) };
    const source =
      "(SELECT range % 2 AS half, repeat('x', 100) || range % 1500000 AS user_id FROM range(2000000))";
    return {
      totals: await countDistinct(scan, { source, id: 'user_id', key: 'half', rows: 0 }),
      statements: statements.length,
    };
  });
  expect([counted.totals.get(0), counted.totals.get(1), counted.statements > 1]).toEqual([
    750_000,
    750_000,
    true,
  ]);
});
