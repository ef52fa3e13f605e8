import { countEvents, respelled } from '../../../events/index.js';
import { type Sums, toMetrics } from '../../panels/metrics.js';
import { type Figures, TOP_FILTER_VALUES } from '../../panels/panel-results.js';
import { countDistinct, sumsSql } from './measures.js';
import type { Scan } from './scan.js';

export async function summary(scan: Scan): Promise<Figures<'summary'>> {
  const source = await scan.events();
  // A session is a few events.
  const rows = countEvents(scan.files) / 3;
  const [sums] = await scan.select<Sums>(sumsSql(source, '0'));
  scan.progress(0.1);
  const sessions = await countDistinct(scan, { source, id: 'session_id', rows });
  scan.progress(0.7);
  const users = await countDistinct(scan, { source, id: 'user_id', rows });
  return toMetrics(sums, sessions.get(0), users.get(0));
}

export async function filters(scan: Scan): Promise<Figures<'filters'>> {
  await scan.select(
    `CREATE TEMP TABLE viewed AS
     SELECT device, ${respelled('domain')} AS domain, category, sum(n) AS n FROM ${await scan.events()} WHERE type = 'view' GROUP BY ALL`,
  );
  const top = async (column: string): Promise<Record<string, number>> => {
    const rows = await scan.select<{ value: string; views: bigint }>(
      `SELECT ${column} AS value, sum(n) AS views FROM viewed WHERE value IS NOT NULL GROUP BY value ORDER BY views DESC, value LIMIT ${TOP_FILTER_VALUES}`,
    );
    return Object.fromEntries(rows.map(({ value, views }) => [value, Number(views)]));
  };
  return { devices: await top('device'), domains: await top('domain'), categories: await top('category') };
}
