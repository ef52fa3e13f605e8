import type { QueryRunner } from 'typeorm';
import {
  type Migration,
  addColumn,
  changeRows,
  createTable,
  dropColumn,
  flag,
  primary,
  scheduleUpgrade,
  step,
  text,
  withDefault,
} from './steps.js';

/** Migration 0003 gave this row to the databases that release 0.1.0 had made. */
const BEGAN_ON_FIRST_RELEASE = "SELECT 1 FROM deployment_stores WHERE name = 'data-folders'";

export const UPGRADE_JOBS: readonly Migration[] = [
  createTable(1798761719001, 'pending_upgrades', { name: primary(text(64)) }),
  scheduleUpgrade(1798761719002, 'rollups', BEGAN_ON_FIRST_RELEASE),
  scheduleUpgrade(1798761719003, 'redemptions', 'SELECT 1 FROM redemption_backfill'),
  step(1798761719004, 'complete_first_queries', completeFirstQueries),
  scheduleUpgrade(1798761719005, 'report-results', 'SELECT 1 FROM report_queries'),
  scheduleUpgrade(
    1798761719006,
    'catalog-files',
    'SELECT id FROM event_files UNION ALL SELECT id FROM ledger_files',
  ),
  scheduleUpgrade(1798761719007, 'first-spends', BEGAN_ON_FIRST_RELEASE),
  scheduleUpgrade(
    1798761719008,
    'activity-keys',
    `${BEGAN_ON_FIRST_RELEASE} UNION ALL SELECT 1 FROM event_files`,
  ),
  scheduleUpgrade(1798761719009, 'untraced-imports', 'SELECT 1 FROM untraced_imports'),
  addColumn(1798761719099, 'history_imports', 'isInferred', withDefault(flag, 0)),
  step(1798761719100, 'flag_inferred_imports', flagInferredImports),
  dropColumn(1798761719101, 'history_imports', 'isLegacy'),
  changeRows(
    1798761719102,
    'reserve_untraced_imports',
    'DELETE FROM history_imports WHERE id IN (SELECT id FROM untraced_imports)',
    `INSERT INTO history_imports (id, types, firstAt, lastAt, addedIn, hasShared)
     SELECT id, '[]', 0, 0, 0, 0 FROM untraced_imports`,
  ),
];

/** Release 0.2.0 found the events with ids of 0.1.0's imports by their counts, and paired equal counts by their order. */
async function flagInferredImports(runner: QueryRunner): Promise<void> {
  const traced = (await runner.query(
    'SELECT h.id, h.textDigest, j.state FROM history_imports h JOIN jobs j ON j.id = h.id WHERE h.isLegacy = 1',
  )) as { id: string; textDigest: string | null; state: string }[];
  const bySize = Map.groupBy(traced, ({ state }) => (JSON.parse(state) as { added: number }).added);
  for (const alike of bySize.values()) {
    if (alike.every(({ textDigest }) => textDigest !== null)) continue;
    for (const { id } of alike)
      await runner.query('UPDATE history_imports SET isInferred = 1 WHERE id = ?', [id]);
  }
}

/** Release 0.1.0 kept no query keys in pages, had one engine, and did not record the sizes of results. */
async function completeFirstQueries(runner: QueryRunner): Promise<void> {
  const nextPage = `SELECT id, input, state FROM jobs
    WHERE id > ? AND kind = 'report-queries' AND input NOT LIKE '%"pageQueryKeys":%' ORDER BY id LIMIT 100`;
  for (let afterId: string | undefined = ''; afterId !== undefined;) {
    const jobs = (await runner.query(nextPage, [afterId])) as { id: string; input: string; state: string }[];
    for (const job of jobs) {
      const input = { ...(JSON.parse(job.input) as object), pageQueryKeys: [] };
      const state = JSON.parse(job.state) as { finished: number; results?: Record<number, object> };
      const results = { ...state.results };
      for (let index = 0; index < state.finished; index++) results[index] ??= { bytes: 0, engine: 'duckdb' };
      await runner.query('UPDATE jobs SET input = ?, state = ? WHERE id = ?', [
        JSON.stringify(input),
        JSON.stringify({ ...state, results }),
        job.id,
      ]);
    }
    afterId = jobs.at(-1)?.id;
  }
}
