import assert from 'node:assert/strict';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../support/eventually.ts';
import { BENCH_FOLDER, dataFolderWith, generateEvents, plainDuckDb } from './event-data.ts';
import { defaultService, secondsOf, show } from './harness.ts';

const HOUR_MS = 3_600_000;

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

  const folder = await dataFolderWith(files);
  await using service = await defaultService(folder);
  const countEvents = async (userIds) => {
    const events = join(folder, 'stores', 'files', 'events');
    const paths = readdirSync(events, { recursive: true }).filter((name) => name.endsWith('.parquet'));
    const [counts] = await duck.query(
      `SELECT count(*) AS total, count(*) FILTER (user_id IN (${userIds.map((id) => `'${id}'`).join()})) AS theirs
       FROM read_parquet([${paths.map((name) => `'${join(events, name)}'`).join()}], union_by_name = true)`,
    );
    return [Number(counts.total), Number(counts.theirs)];
  };

  for (const userIds of [['u0'], Array.from({ length: 1000 }, (_, index) => `u${index + 1}`)]) {
    const [, theirs] = await countEvents(userIds);
    const seconds = await secondsOf(async () => {
      const erasures = [];
      for (const userId of userIds)
        erasures.push((await service.delete(`/v1/users/${userId}`).expect(202)).body);
      for (const { id } of erasures)
        await until(
          () => service.read(`/v1/erasures/${id}`),
          ({ status }) => status === 'done',
          HOUR_MS,
        );
    });
    assert.deepEqual(await countEvents(userIds), [rows, 0]);
    show(`Erasing ${userIds.length} users with ${theirs} events, s`, seconds);
    show('  as a multiple of the baseline', seconds / baseline);
  }
}
