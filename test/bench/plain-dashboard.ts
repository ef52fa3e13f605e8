// The console's six panels as a team would first write them for DuckDB, sharing no code with the product.
import { plainDuckDb } from './event-data.ts';

const COLUMNS = { campaignId: 'campaign_id' };
const count = (type) => `count(*) FILTER (type = '${type}')::DOUBLE AS ${type}s`;
const METRICS = `${['view', 'impression', 'click', 'conversion'].map(count).join()},
  coalesce(sum(micros), 0)::DOUBLE / 1e6 AS revenue`;
const distinct = (id) => `count(DISTINCT ${id}_id)::DOUBLE AS ${id}s`;
const VIEWS = "(FROM events WHERE type = 'view')";

/** Answers each panel's seconds and rows. `period` is as a result gives it, in a zone without daylight saving. */
export async function plainDashboard(paths, { period, filters = {}, limit }) {
  using duck = await plainDuckDb();
  const [fromMs, toMs] = [Date.parse(period.from), Date.parse(period.to)];
  const conditions = Object.entries(filters).map(
    ([name, [value]]) => ` AND ${COLUMNS[name] ?? name} = '${value}'`,
  );
  await duck.query(
    `CREATE VIEW events AS FROM read_parquet([${paths.map((path) => `'${path}'`).join()}], union_by_name = true, hive_partitioning = false)
     WHERE at_ms >= ${fromMs} AND at_ms < ${toMs}${conditions.join('')}`,
  );
  // One distinct count to a statement, since two together do not fit in memory.
  const measured = async (key, source, order) => {
    const rows = await duck.query(
      `SELECT ${key} AS key, ${METRICS} FROM ${source} GROUP BY ALL ORDER BY ${order}`,
    );
    for (const id of ['session', 'user']) {
      const counted = await duck.query(`SELECT ${key} AS key, ${distinct(id)} FROM ${source} GROUP BY ALL`);
      for (const found of counted)
        Object.assign(
          rows.find((row) => row.key === found.key),
          found,
        );
    }
    return rows;
  };
  const viewed = async (keys) => {
    await duck.query(
      `CREATE OR REPLACE TEMP TABLE top AS SELECT ${keys}, count(*)::DOUBLE AS views FROM ${VIEWS} GROUP BY ALL ORDER BY views DESC, ${keys} LIMIT ${limit}`,
    );
    return duck.query(
      `SELECT ${keys}, views, ${distinct('session')} FROM ${VIEWS} JOIN top USING (${keys}) GROUP BY ALL ORDER BY views DESC, ${keys}`,
    );
  };
  const top = async (column) =>
    Object.fromEntries(
      (
        await duck.query(`SELECT ${column} AS value, count(*)::DOUBLE AS views FROM ${VIEWS} GROUP BY ALL`)
      ).map(Object.values),
    );
  const statements = {
    summary: () => measured('0::INTEGER', 'events', 'key'),
    timeseries: () => measured(`((at_ms - ${fromMs}) // 86400000)::INTEGER`, 'events', 'key'),
    filters: async () => [
      { devices: await top('device'), domains: await top('domain'), categories: await top('category') },
    ],
    articles: () => viewed('domain, url'),
    categories: () => viewed('category'),
    campaigns: () => measured('campaign_id', '(FROM events WHERE campaign_id IS NOT NULL)', 'key'),
  };
  const panels = {};
  for (const [panel, run] of Object.entries(statements)) {
    const startedAt = performance.now();
    panels[panel] = { rows: await run(), seconds: (performance.now() - startedAt) / 1000 };
  }
  return panels;
}

/** A result's rows, with just the fields of the plain ones. */
export function asPlainRows(panel, result, [plainRow = {}]) {
  const rows = (result.list ?? [result]).map((row, index) => ({
    ...row,
    key: row.campaignId ?? index,
    revenue: Number(row.revenue),
  }));
  const withEvents =
    'key' in plainRow || panel === 'timeseries' ? rows.filter(({ sessions }) => sessions > 0) : rows;
  return withEvents.map((row) =>
    Object.fromEntries(Object.keys(plainRow).map((field) => [field, row[field]])),
  );
}
