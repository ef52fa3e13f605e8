import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import type { PanelName } from '../analytics/index.js';
import type { Endpoint } from './query-row.js';

const PANELS_WITH_METRICS = new Set<PanelName>(['summary', 'campaigns', 'timeseries']);

/**
 * A stored result's JSON, with what release 0.1.0 left out of it. That knew no refunds, so there were none, and did not count redemptions.
 * Only a result with metrics is read whole. It has at most 10,000 short rows.
 */
export async function completeResult({ panel, params }: Endpoint, stored: Readable): Promise<Readable> {
  if (!PANELS_WITH_METRICS.has(panel)) return stored;
  const json = await buffer(stored);
  if (json.includes('"refunds":')) return Readable.from([json]);
  const result = JSON.parse(json.toString()) as { list?: object[] };
  for (const row of result.list ?? [result]) Object.assign(row, { refunds: '0', redemptions: null });
  const { interval = 'day' } = params as { interval?: string };
  return Readable.from([
    Buffer.from(JSON.stringify(panel === 'timeseries' ? { ...result, interval } : result)),
  ]);
}
