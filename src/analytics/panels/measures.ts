import { formatMoney } from '#core';
import type { PanelMetrics } from './panel-results.js';
import type { Scan } from './scan.js';

const SUMS = {
  views: ['n', 'view'],
  impressions: ['n', 'impression'],
  clicks: ['n', 'click'],
  conversions: ['n', 'conversion'],
  claims: ['n', 'claim'],
  revenue: ['micros', 'conversion'],
  spend: ['micros', 'spend'],
} as const;

export type Sums = Record<keyof typeof SUMS, bigint>;

export const NO_SUMS: Sums = {
  views: 0n,
  impressions: 0n,
  clicks: 0n,
  conversions: 0n,
  claims: 0n,
  revenue: 0n,
  spend: 0n,
};

/** The additive metrics of `source`, for each value of `key`. Grouping by type first reads each row once. */
export function sumsSql(source: string, key: string): string {
  const sums = Object.entries(SUMS).map(
    ([name, [column, type]]) => `coalesce(sum(${column}) FILTER (type = '${type}'), 0) AS ${name}`,
  );
  return `SELECT key, ${sums.join(', ')}
          FROM (SELECT ${key} AS key, type, sum(n) AS n, sum(micros) AS micros FROM ${source} GROUP BY ALL) GROUP BY key`;
}

/** Exact distinct ids, for each value of a whole-number key. One kind at a time: two at once would need the memory of both. */
export async function countDistinct(
  scan: Scan,
  source: string,
  id: 'session_id' | 'user_id',
  key: string,
): Promise<Map<number, number>> {
  const rows = await scan.select<{ key: number; ids: bigint }>(
    `SELECT key::INTEGER AS key, count(*) AS ids FROM (SELECT DISTINCT ${key} AS key, ${id} FROM ${source} WHERE ${id} IS NOT NULL) GROUP BY ALL`,
  );
  return new Map(rows.map((row) => [row.key, Number(row.ids)]));
}

export function toMetrics(sums: Sums = NO_SUMS, sessions: number = 0, users: number = 0): PanelMetrics {
  const [impressions, clicks] = [Number(sums.impressions), Number(sums.clicks)];
  return {
    views: Number(sums.views),
    sessions,
    users,
    impressions,
    clicks,
    conversions: Number(sums.conversions),
    claims: Number(sums.claims),
    ctr: impressions === 0 ? null : clicks / impressions,
    revenue: formatMoney(sums.revenue),
    spend: formatMoney(sums.spend),
  };
}
