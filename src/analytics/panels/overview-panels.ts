import { countEvents, respelled } from '../../events/index.js';
import { type DistinctCount, type Sums, countDistinct, sumsSql, toMetrics } from './measures.js';
import type { Figures } from './panel-results.js';
import type { Scan } from './scan.js';

const TOP_VALUES = 100;

export async function summary(scan: Scan): Promise<Figures<'summary'>> {
  // A rollup lists an id once for its file, and a visit is a few events.
  const rows = countEvents(scan.files) / 3;
  const distinct = async (part: 'sessions' | 'users', id: DistinctCount['id']): Promise<number | undefined> =>
    (await countDistinct(scan, { source: await scan.rolledUp(part), id, rows })).get(0);
  const [sums] = await scan.select<Sums>(sumsSql(await scan.rolledUp('totals'), '0'));
  scan.progress(0.1);
  const sessions = await distinct('sessions', 'session_id');
  scan.progress(0.7);
  return toMetrics(sums, sessions, await distinct('users', 'user_id'));
}

export async function filters(scan: Scan): Promise<Figures<'filters'>> {
  await scan.select(
    `CREATE TEMP TABLE viewed AS
     SELECT device, ${respelled('domain')} AS domain, category, sum(n) AS n FROM ${await scan.rolledUp('totals')} WHERE type = 'view' GROUP BY ALL`,
  );
  const top = async (column: string): Promise<Record<string, number>> => {
    const rows = await scan.select<{ value: string; views: bigint }>(
      `SELECT ${column} AS value, sum(n) AS views FROM viewed WHERE value IS NOT NULL GROUP BY value ORDER BY views DESC, value LIMIT ${TOP_VALUES}`,
    );
    return Object.fromEntries(rows.map(({ value, views }) => [value, Number(views)]));
  };
  return { devices: await top('device'), domains: await top('domain'), categories: await top('category') };
}
