import { countEvents } from '../../../events/index.js';
import { type Bucket, bucketsOf, rangeOf } from '../../panels/buckets.js';
import { type Sums, toMetrics } from '../../panels/metrics.js';
import type { Figures } from '../../panels/panel-results.js';
import { overlapping } from '../../panels/period.js';
import { countDistinct, sumsSql } from './measures.js';
import type { Scan } from './scan.js';

export async function timeseries(scan: Scan): Promise<Figures<'timeseries'>> {
  const { span, interval = 'day' } = scan.query;
  const buckets = await bucketsOf(span, interval);
  const list: Figures<'timeseries'>['list'] = [];
  for (const pass of scan.passesOver(buckets)) {
    list.push(...(await measure(scan, pass)));
    scan.progress(list.length / buckets.length);
  }
  return { list, interval };
}

async function measure(scan: Scan, buckets: readonly Bucket[]): Promise<Figures<'timeseries'>['list']> {
  const range = rangeOf(buckets);
  const rows = countEvents(overlapping(scan.files, range));
  if (rows === 0) return buckets.map(({ start }) => ({ start, ...toMetrics() }));
  const key = scan.bucketIndex(buckets);
  const events = await scan.events(range);
  const sums = new Map(
    (await scan.select<Sums & { key: number }>(sumsSql(events, key))).map((row) => [row.key, row]),
  );
  const sessions = await countDistinct(scan, { source: events, id: 'session_id', key, rows });
  const users = await countDistinct(scan, { source: events, id: 'user_id', key, rows });
  return buckets.map(({ start }, index) => ({
    start,
    ...toMetrics(sums.get(index), sessions.get(index), users.get(index)),
  }));
}
