import { bucketsOf } from '../../panels/buckets.js';
import { NO_SUMS, SUMS, type Sums, toMetrics } from '../../panels/metrics.js';
import type { PanelName } from '../../panels/panel-query.js';
import { type Figures, type PanelMetrics, TOP_FILTER_VALUES } from '../../panels/panel-results.js';
import type { Breakdown, Id, Source } from './source.js';

// Each ranks by what adds up, and then counts distinct ids for just the rows that are asked for.

function sumColumns({ viewsOnly }: Breakdown): string[] {
  if (viewsOnly) return ['sum(n) AS views'];
  return Object.entries(SUMS).map(
    ([name, [column, type]]) => `coalesce(sum(${column}) FILTER (type = '${type}'), 0) AS ${name}`,
  );
}

interface Ranking extends Breakdown {
  /** It must leave no ties. Without one, all the rows are given. */
  readonly order?: string;
}

interface Keys {
  readonly bucket: number;
  readonly domain: string | null;
  readonly url: string;
  readonly category: string;
  readonly campaign_id: string;
}

/** A row has only the keys that were asked for. */
async function measure(
  source: Source,
  ranking: Ranking,
): Promise<{ rows: [Keys, PanelMetrics][]; total: number }> {
  const { keys, order, viewsOnly } = ranking;
  const { limit, offset } = source.query;
  const [made] = await source.select<{ Count: bigint }>(
    `CREATE TEMP TABLE totals AS SELECT ${[...keys, ...sumColumns(ranking)].join(', ')} FROM ${await source.totals(ranking)} GROUP BY ALL`,
  );
  const page = order ? `ORDER BY ${order} LIMIT ${source.bind(limit)} OFFSET ${source.bind(offset)}` : '';
  await source.select(
    `CREATE TEMP TABLE ranked AS SELECT *, (row_number() OVER (${order ? `ORDER BY ${order}` : ''}) - 1)::INTEGER AS rank FROM (FROM totals ${page})`,
  );
  const ranked = await source.select<Keys & Partial<Sums> & { rank: number }>('FROM ranked ORDER BY rank');
  source.progress(0.2);
  const ids: Id[] = viewsOnly ? ['session'] : ['session', 'user'];
  const [sessions, users] = ranked.length === 0 ? [] : await source.countDistinct(ranking, ids);
  return {
    rows: ranked.map((row) => [
      row,
      toMetrics({ ...NO_SUMS, ...row }, sessions?.get(row.rank), users?.get(row.rank)),
    ]),
    total: Number(made?.Count),
  };
}

export const PANELS: { [Panel in PanelName]: (source: Source) => Promise<Figures<Panel>> } = {
  async summary(source) {
    return (await measure(source, { keys: [] })).rows[0]?.[1] ?? toMetrics();
  },

  async filters(source) {
    const totals = await source.totals({ keys: ['device', 'domain', 'category'], viewsOnly: true });
    await source.select(`CREATE TEMP TABLE viewed AS FROM ${totals}`);
    const top = async (column: string): Promise<Record<string, number>> => {
      const rows = await source.select<{ value: string; views: bigint }>(
        `SELECT ${column} AS value, sum(n) AS views FROM viewed WHERE value IS NOT NULL GROUP BY value ORDER BY views DESC, value LIMIT ${TOP_FILTER_VALUES}`,
      );
      return Object.fromEntries(rows.map(({ value, views }) => [value, Number(views)]));
    };
    return { devices: await top('device'), domains: await top('domain'), categories: await top('category') };
  },

  async articles(source) {
    const order = 'views DESC, domain NULLS FIRST, url';
    const { rows, total } = await measure(source, {
      keys: ['url', 'domain'],
      required: 'url',
      viewsOnly: true,
      order,
    });
    return {
      list: rows.map(([{ url, domain }, { views, sessions }]) => ({ url, domain, views, sessions })),
      total,
    };
  },

  async categories(source) {
    const order = 'views DESC, category';
    const { rows, total } = await measure(source, {
      keys: ['category'],
      required: 'category',
      viewsOnly: true,
      order,
    });
    return {
      list: rows.map(([{ category }, { views, sessions }]) => ({ category, views, sessions })),
      total,
    };
  },

  async campaigns(source) {
    const { span, interval } = source.query;
    const buckets = interval && (await bucketsOf(span, interval));
    const order = 'bucket, spend DESC, campaign_id';
    const { rows, total } = await measure(source, {
      keys: ['bucket', 'campaign_id'],
      required: 'campaign_id',
      buckets,
      order,
    });
    const list = rows.map(([keys, metrics]) => ({
      ...(buckets && { start: buckets[keys.bucket]?.start }),
      campaignId: keys.campaign_id,
      ...metrics,
    }));
    return { list, total, ...(interval && { interval }) };
  },

  async timeseries(source) {
    const { span, interval = 'day' } = source.query;
    const buckets = await bucketsOf(span, interval);
    const { rows } = await measure(source, { keys: ['bucket'], buckets });
    const byBucket = new Map(rows.map(([{ bucket }, metrics]) => [bucket, metrics]));
    return {
      list: buckets.map(({ start }, bucket) => ({ start, ...(byBucket.get(bucket) ?? toMetrics()) })),
      interval,
    };
  },
};
