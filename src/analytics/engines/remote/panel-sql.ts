import { type Bucket, bucketsOf } from '../../panels/buckets.js';
import { SUMS, type Sums, toMetrics } from '../../panels/metrics.js';
import type { PanelName, PanelQuery } from '../../panels/panel-query.js';
import { type Figures, type PanelMetrics, TOP_FILTER_VALUES } from '../../panels/panel-results.js';
import type { Row } from './sql-client.js';

/** A panel in Trino's dialect, which is also Athena's. */
export interface PanelSql<Panel extends PanelName> {
  /** A query over `events`. Its column `position` is never null, and orders the rows. */
  readonly sql: string;
  read(rows: readonly Row[]): Figures<Panel>;
}

export const PANEL_SQL: {
  [Panel in PanelName]: (query: PanelQuery) => PanelSql<Panel> | Promise<PanelSql<Panel>>;
} = { summary, filters, articles, categories, campaigns, timeseries };

/** Money is summed as a decimal, where a `bigint` could overflow. */
const METRICS = [
  ...Object.entries(SUMS).map(([name, [column, type]]) =>
    column === 'n'
      ? `count_if(type = '${type}') AS ${name.toLowerCase()}`
      : `coalesce(sum(CAST(IF(type = '${type}', micros) AS decimal(38, 0))), 0) AS ${name.toLowerCase()}`,
  ),
  'count(DISTINCT session_id) AS sessions',
  'count(DISTINCT user_id) AS users',
].join(', ');

const VIEWS = 'count(*) AS views, count(DISTINCT session_id) AS sessions';

function summary(): PanelSql<'summary'> {
  return { sql: `SELECT 1 AS position, ${METRICS} FROM events`, read: ([row]) => readMetrics(row) };
}

function filters(): PanelSql<'filters'> {
  const sql = `SELECT * FROM (
      SELECT *, row_number() OVER (PARTITION BY dimension ORDER BY views DESC, value) AS position FROM (
        SELECT CASE WHEN device IS NOT NULL THEN 'device' WHEN domain IS NOT NULL THEN 'domain' ELSE 'category' END AS dimension,
               coalesce(device, domain, category) AS value, count(*) AS views
        FROM events WHERE type = 'view' GROUP BY GROUPING SETS (device, domain, category))
      WHERE value IS NOT NULL)
    WHERE position <= ${TOP_FILTER_VALUES}`;
  const top = (rows: readonly Row[], dimension: string): Record<string, number> =>
    Object.fromEntries(
      rows
        .filter((row) => row.dimension === dimension)
        .map(({ value, views }) => [String(value), Number(views)]),
    );
  return {
    sql,
    read: (rows) => ({
      devices: top(rows, 'device'),
      domains: top(rows, 'domain'),
      categories: top(rows, 'category'),
    }),
  };
}

function articles(query: PanelQuery): PanelSql<'articles'> {
  return ranked(
    query,
    `SELECT domain, url, ${VIEWS} FROM events WHERE type = 'view' AND url IS NOT NULL GROUP BY domain, url`,
    'views DESC, domain NULLS FIRST, url',
    (row) => ({ url: String(row.url), domain: row.domain ?? null, ...readViews(row) }),
  );
}

function categories(query: PanelQuery): PanelSql<'categories'> {
  return ranked(
    query,
    `SELECT category, ${VIEWS} FROM events WHERE type = 'view' AND category IS NOT NULL GROUP BY category`,
    'views DESC, category',
    (row) => ({ category: String(row.category), ...readViews(row) }),
  );
}

async function campaigns(query: PanelQuery): Promise<PanelSql<'campaigns'>> {
  const { span, interval } = query;
  const buckets = interval && (await bucketsOf(span, interval));
  const { sql, read } = ranked(
    query,
    `SELECT ${buckets ? bucketNumber(buckets) : 1} AS bucket, campaign_id, ${METRICS}
     FROM events WHERE campaign_id IS NOT NULL GROUP BY 1, 2`,
    'bucket, spend DESC, campaign_id',
    (row) => ({
      ...(buckets && { start: buckets[Number(row.bucket) - 1]?.start }),
      campaignId: String(row.campaign_id),
      ...readMetrics(row),
    }),
  );
  return { sql, read: (rows) => ({ ...read(rows), ...(interval && { interval }) }) };
}

async function timeseries({ span, interval = 'day' }: PanelQuery): Promise<PanelSql<'timeseries'>> {
  const buckets = await bucketsOf(span, interval);
  return {
    sql: `SELECT ${bucketNumber(buckets)} AS position, ${METRICS} FROM events GROUP BY 1`,
    read(rows) {
      const byNumber = new Map(rows.map((row) => [Number(row.position), row]));
      const list = buckets.map(({ start }, index) => ({ start, ...readMetrics(byNumber.get(index + 1)) }));
      return { list, interval };
    },
  };
}

/**
 * An event's bucket, counted from 1. The zone stays out of SQL, so that one library decides the boundaries for every
 * engine. They are in seconds and in one string, which keeps 10,000 of them within Athena's limits.
 */
function bucketNumber(buckets: readonly Bucket[]): string {
  const starts = buckets.map(({ fromMs }) => fromMs / 1000).join(',');
  return `width_bucket(at_ms / 1000, CAST(split('${starts}', ',') AS array(double)))`;
}

/** One page of `totals`. The first row always comes too, so that a page past the end still learns the total. */
function ranked<Item>(
  { offset, limit }: PanelQuery,
  totals: string,
  order: string,
  toItem: (row: Row) => Item,
): { sql: string; read: (rows: readonly Row[]) => { list: Item[]; total: number } } {
  return {
    sql: `SELECT * FROM (SELECT *, row_number() OVER (ORDER BY ${order}) AS position, count(*) OVER () AS total FROM (${totals}))
      WHERE position = 1 OR position BETWEEN ${offset + 1} AND ${offset + limit}`,
    read: (rows) => ({
      list: rows.filter(({ position }) => Number(position) > offset).map(toItem),
      total: Number(rows[0]?.total ?? 0),
    }),
  };
}

function readViews({ views, sessions }: Row): { views: number; sessions: number } {
  return { views: Number(views), sessions: Number(sessions) };
}

function readMetrics(row: Row | undefined): PanelMetrics {
  if (row === undefined) return toMetrics();
  const sums = Object.keys(SUMS).map((name) => [name, BigInt(String(row[name.toLowerCase()]))]);
  return toMetrics(Object.fromEntries(sums) as Sums, Number(row.sessions), Number(row.users));
}
