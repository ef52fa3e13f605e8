// Database: sqlite
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { checksumOf } from '../../libs/storage/checksum.js';
import { views, viewsIn } from '../support/events.ts';
import { until } from '../support/eventually.ts';
import { NEWER_RELEASE } from '../support/processes.ts';
import { useStack } from '../support/stack.ts';

// While instances are replaced one at a time, this release runs beside what a newer one has stored.

const stack = useStack({ s3: false });
let service, duckDb;
beforeAll(async () => {
  service = await stack.serve();
  duckDb = await (await DuckDBInstance.create()).connect();
});
afterAll(() => duckDb.closeSync());

test('a file is kept for a consumer that only a newer release has, and this one no longer starts', async () => {
  await stack.sql("INSERT INTO file_consumers (name, mode) VALUES ('later', 'events')");
  await service.send(views('2020-01-10', 0, 3));
  await stack.drained('events');
  expect(
    await stack.sql(
      "SELECT events FROM unread_files JOIN event_files ON id = fileId WHERE consumer = 'later'",
    ),
  ).toEqual([{ events: 3 }]);
  expect(await stack.run(['serve'])).toMatchObject({
    code: 1,
    output: expect.stringMatching(/A newer release reads the event files \(later\)/),
  });
  await stack.sql("DELETE FROM file_consumers WHERE name = 'later'");
  await stack.sql("DELETE FROM unread_files WHERE consumer = 'later'");
});

const scan = (path) => `read_parquet('${path}', hive_partitioning = false)`;

async function liveFile(date) {
  const select = 'SELECT storageKey FROM event_files WHERE retiredIn IS NULL AND day = ?';
  const [{ storageKey: key }] = await stack.sql(select, [Date.parse(date) / 86_400_000]);
  return { key, path: join(stack.filesFolder, key) };
}

/** Stores one file with two views of the user, and gives it a column that this release does not know. */
async function newerFile(date, userId) {
  await service.send(views(date, 0, 2, { userId }));
  await stack.drained('events');
  const { key, path } = await liveFile(date);
  await duckDb.run(`COPY (SELECT *, 'kept' AS later FROM ${scan(path)}) TO '${path}.new' (FORMAT parquet)`);
  renameSync(`${path}.new`, path);
  await stack.sql('UPDATE event_files SET checksum = ? WHERE storageKey = ?', [await checksumOf(path), key]);
  return { key, path };
}

const rowsOf = async ({ path }) =>
  (await duckDb.runAndReadAll(`SELECT DISTINCT user_id, later FROM ${scan(path)}`)).getRows();

test('an erasure keeps a newer release’s field', async () => {
  await newerFile('2020-02-10', 'leaving');
  await service.erase('leaving');
  expect(await rowsOf(await liveFile('2020-02-10'))).toEqual([[null, 'kept']]);
});

test('a damaged file that is put back keeps a newer release’s field', async () => {
  const date = '2020-03-10';
  const { key, path } = await newerFile(date, 'staying');
  const bytes = readFileSync(path);
  writeFileSync(path, bytes.subarray(0, 100));
  await service.post('/v1/analytics/summary', { period: { from: date, to: date } }).expect(500);
  writeFileSync(path, bytes);
  const readmitted = await until(
    () => liveFile(date),
    (file) => file.key !== key,
  );
  expect(await rowsOf(readmitted)).toEqual([['staying', 'kept']]);
});

test('events, imports and queries that can name a newer release’s field wait for one of its workers', async () => {
  const [date, earlier] = ['2020-04-10', '2020-04-09'];
  const byChannel = (day) => ({ period: { from: day, to: day }, filters: { channel: ['mail'] } });
  const history = `id,type,at,channel\nimported,view,${date}T12:00:00Z,mail`;
  const api = await stack.serve({ role: 'api', env: NEWER_RELEASE });
  await api.send(views(date, 0, 2, { channel: 'mail' }));
  const { body: started } = await api.upload('/v1/events/imports', history).expect(202);
  const query = await api.submit(['summary', byChannel(earlier)]);

  // The older worker has had the jobs' messages, and has got past the events to its own.
  await Promise.all(['event-imports', 'report-queries'].map((queue) => stack.drained(queue)));
  await service.send(views(earlier, 10, 1));
  await until(() => viewsIn(service, earlier));
  expect(await viewsIn(api, date)).toBe(0);
  expect((await api.read(`/v1/imports/${started.id}`)).status).toBe('queued');
  expect((await api.query(query)).status).toBe('in_queue');

  await stack.serve({ role: 'worker', env: NEWER_RELEASE });
  expect((await api.ended(started)).status).toBe('done');
  // Without its filter, it would count the older worker's view.
  expect((await api.finished(query)).endpoints[0].result.views).toBe(0);
  await until(async () => (await api.panel('summary', byChannel(date))).views === 3);
  expect(await viewsIn(api, earlier, date)).toBe(4);
});
