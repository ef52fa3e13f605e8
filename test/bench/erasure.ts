import assert from 'node:assert/strict';
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../support/eventually.ts';
import { times } from '../support/random.ts';
import { indexedFolder, untilNone } from './analytics.ts';
import { BENCH_FOLDER, generateEvents, plainDuckDb, writeEvents } from './event-data.ts';
import { defaultService, secondsOf, show } from './harness.ts';

const HOUR_MS = 3_600_000;

const quoted = (texts) => texts.map((text) => `'${text}'`).join();

/** How many events the service's files hold, and how many of them meet the condition. */
async function countEvents(duck, { folder }, condition) {
  const events = join(folder, 'stores', 'files', 'events');
  const paths = readdirSync(events, { recursive: true }).filter((name) => name.endsWith('.parquet'));
  const [{ total, matching }] = await duck.query(
    `SELECT count(*) AS total, count(*) FILTER (${condition}) AS matching
     FROM read_parquet([${quoted(paths.map((name) => join(events, name)))}], union_by_name = true)`,
  );
  return [Number(total), Number(matching)];
}

async function eraseUsers(duck, files, rows, baseline) {
  await using service = await defaultService(await indexedFolder(files, rows));
  for (const userIds of [['u0'], times(1000, (index) => `u${index + 1}`)]) {
    const isTheirs = `user_id IN (${quoted(userIds)})`;
    const [, theirs] = await countEvents(duck, service, isTheirs);
    const seconds = await secondsOf(async () => {
      const erasures = [];
      for (const userId of userIds)
        erasures.push((await service.delete(`/v1/users/${userId}`).expect(202)).body);
      for (const erasure of erasures) await service.untilErased(erasure, HOUR_MS);
    });
    assert.deepEqual(await countEvents(duck, service, isTheirs), [rows, 0]);
    show(`Erasing ${userIds.length} users with ${theirs} events, s`, seconds);
    show('  as a multiple of the baseline', seconds / baseline);
  }
}

/** The worst case for a late session, which is known only by its hash: no event has a user, so all are hashed. */
async function withoutUsers(duck, files) {
  const copies = files.map((file) => ({
    ...file,
    path: file.path.replace(/\.parquet$/, '-anonymous.parquet'),
  }));
  for (const [index, { path }] of copies.entries()) {
    const select = `SELECT * REPLACE (NULL::VARCHAR AS user_id), false AS is_late FROM '${files[index].path}'`;
    if (!existsSync(path)) await writeEvents(duck, select, path);
  }
  return copies;
}

async function eraseLateSession(duck, files, rows) {
  await using service = await defaultService(await indexedFolder(files, `${rows}-anonymous`));
  const [{ sessionId }] = await duck.query(
    `SELECT session_id AS sessionId FROM '${files[files.length >> 1].path}' LIMIT 1`,
  );
  const isInSession = `session_id = '${sessionId}'`;
  const [, inSession] = await countEvents(duck, service, isInSession);
  const late = { id: 'late', type: 'view', userId: 'late', sessionId, at: new Date() };
  const { id } = await service.erase(late.userId);
  const seconds = await secondsOf(async () => {
    await service.send([late]);
    await until(
      () => service.read(`/v1/erasures/${id}`),
      ({ removed }) => removed.events === inSession + 1,
      HOUR_MS,
    );
    await untilNone(service, 'erasures WHERE sessionHash IS NOT NULL');
  });
  assert.equal((await countEvents(duck, service, isInSession))[1], 0);
  show(`Erasing a late session with ${inSession} events, when no event has a user, s`, seconds);
}

export async function run({ rows = 30_000_000 }) {
  const files = await generateEvents(rows, 365);
  using duck = await plainDuckDb();
  const copy = join(BENCH_FOLDER, 'copy.parquet');
  const baseline = await secondsOf(async () => {
    for (const { path } of files)
      await duck.query(`COPY (FROM '${path}') TO '${copy}' (FORMAT parquet, COMPRESSION zstd)`);
  });
  rmSync(copy);
  show(`Baseline: plain DuckDB copies the files of ${rows} events, s`, baseline);

  await eraseUsers(duck, files, rows, baseline);
  await eraseLateSession(duck, await withoutUsers(duck, files), rows);
}
