import type { QueryRunner } from 'typeorm';
import { type Migration, createTable, primary, scheduleUpgrade, step, text } from './steps.js';

/** Migration 0003 gave this row to the databases that release 0.1.0 had made. */
const BEGAN_ON_FIRST_RELEASE = "SELECT 1 FROM deployment_stores WHERE name = 'data-folders'";

export const UPGRADE_JOBS: readonly Migration[] = [
  createTable(1798761719001, 'pending_upgrades', { name: primary(text(64)) }),
  scheduleUpgrade(1798761719002, 'rollups', BEGAN_ON_FIRST_RELEASE),
  scheduleUpgrade(1798761719003, 'redemptions', 'SELECT 1 FROM redemption_backfill'),
  step(1798761719004, 'complete_first_queries', completeFirstQueries),
  scheduleUpgrade(1798761719005, 'report-results', 'SELECT 1 FROM report_queries'),
];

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
