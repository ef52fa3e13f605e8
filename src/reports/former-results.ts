import type { PanelName } from '../analytics/index.js';
import type { Endpoint } from './query-row.js';

const PANELS_WITH_METRICS = new Set<PanelName>(['summary', 'campaigns', 'timeseries']);

/**
 * A stored result's JSON, with what release 0.1.0 left out of it. That knew no refunds, so there were none, and did not count redemptions.
 * Other results pass without being parsed.
 */
export function completeResult({ panel, params }: Endpoint, json: Buffer): Buffer {
  if (!PANELS_WITH_METRICS.has(panel) || json.includes('"refunds":')) return json;
  const result = JSON.parse(json.toString()) as { list?: object[] };
  for (const row of result.list ?? [result]) Object.assign(row, { refunds: '0', redemptions: null });
  const { interval = 'day' } = params as { interval?: string };
  return Buffer.from(JSON.stringify(panel === 'timeseries' ? { ...result, interval } : result));
}
