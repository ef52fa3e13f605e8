import { respelled } from '../../../events/index.js';
import { bucketsOf } from '../../panels/buckets.js';
import { type Sums, toMetrics } from '../../panels/metrics.js';
import type { Figures } from '../../panels/panel-results.js';

import { countDistinct, sumsSql } from './measures.js';
import type { Scan } from './scan.js';

// Each ranks by an additive metric first, and then counts distinct ids for the one page that is asked for.

type Ranked<Row> = Row & { readonly rank: number };

/** Keeps the page in the table `page`, for the distinct counts to join. `order` must leave no ties. */
async function rank<Row extends object>(
  scan: Scan,
  totals: string,
  order: string,
): Promise<{ page: Ranked<Row>[]; total: number }> {
  const { limit, offset } = scan.query;
  await scan.select(`CREATE TEMP TABLE totals AS ${totals}`);
  await scan.select(
    `CREATE TEMP TABLE page AS
     SELECT *, (row_number() OVER (ORDER BY ${order}))::SMALLINT AS rank
     FROM (FROM totals ORDER BY ${order} LIMIT ${scan.bind(limit)} OFFSET ${scan.bind(offset)})`,
  );
  const [counted] = await scan.select<{ total: bigint }>('SELECT count(*) AS total FROM totals');
  scan.progress(0.1);
  return { page: await scan.select<Ranked<Row>>('FROM page ORDER BY rank'), total: Number(counted?.total) };
}

function sessionsByRank(
  scan: Scan,
  source: string,
  page: readonly { views: bigint }[],
): Promise<Map<number, number>> {
  return countDistinct(scan, {
    source,
    id: 'session_id',
    key: 'rank',
    rows: page.reduce((sum, { views }) => sum + Number(views), 0),
  });
}

export async function articles(scan: Scan): Promise<Figures<'articles'>> {
  // Each stored spelling is respelled once, and not once for each of its views.
  await scan.select(
    `CREATE TEMP TABLE spellings AS
     SELECT *, ${respelled('domain', 'stored_domain')} AS domain, ${respelled('url', 'stored_url')} AS url
     FROM (SELECT domain AS stored_domain, url AS stored_url, sum(n) AS n FROM ${await scan.events()} WHERE type = 'view' AND url IS NOT NULL GROUP BY ALL)`,
  );
  const { page, total } = await rank<{ url: string; domain: string | null; views: bigint }>(
    scan,
    'SELECT domain, url, sum(n) AS views FROM spellings GROUP BY ALL',
    'views DESC, domain NULLS FIRST, url',
  );
  await scan.select(
    `CREATE TEMP TABLE page_spellings AS
     SELECT rank, stored_domain, stored_url FROM spellings s JOIN page p ON s.url = p.url AND s.domain IS NOT DISTINCT FROM p.domain`,
  );
  const views = `(SELECT rank, session_id FROM ${await scan.events()} e
                  JOIN page_spellings ON e.url = stored_url AND e.domain IS NOT DISTINCT FROM stored_domain WHERE type = 'view')`;
  const sessions = await sessionsByRank(scan, views, page);
  const list = page.map((row) => ({
    url: row.url,
    domain: row.domain,
    views: Number(row.views),
    sessions: sessions.get(row.rank) ?? 0,
  }));
  return { list, total };
}

export async function categories(scan: Scan): Promise<Figures<'categories'>> {
  const { page, total } = await rank<{ category: string; views: bigint }>(
    scan,
    `SELECT category, sum(n) AS views FROM ${await scan.events()} WHERE type = 'view' AND category IS NOT NULL GROUP BY ALL`,
    'views DESC, category',
  );
  const views = `(SELECT rank, session_id FROM ${await scan.events()} JOIN page USING (category) WHERE type = 'view')`;
  const sessions = await sessionsByRank(scan, views, page);
  return {
    list: page.map((row) => ({
      category: row.category,
      views: Number(row.views),
      sessions: sessions.get(row.rank) ?? 0,
    })),
    total,
  };
}

export async function campaigns(scan: Scan): Promise<Figures<'campaigns'>> {
  const { span, interval } = scan.query;
  const buckets = interval && (await bucketsOf(span, interval));
  const bucket = buckets ? scan.bucketIndex(buckets) : '0';
  const source = `(SELECT *, {'bucket': ${bucket}, 'campaign': campaign_id} AS row_key FROM ${await scan.events()} WHERE campaign_id IS NOT NULL)`;
  const { page, total } = await rank<Sums & { key: { bucket: number; campaign: string } }>(
    scan,
    sumsSql(source, 'row_key'),
    'key.bucket, spend DESC, key.campaign',
  );
  const events = `(SELECT rank, session_id, user_id FROM ${source} JOIN page ON row_key.bucket = key.bucket AND campaign_id = key.campaign)`;
  const rows = page.reduce(
    (sum, { views, impressions, clicks }) => sum + Number(views + impressions + clicks),
    0,
  );
  const sessions = await countDistinct(scan, { source: events, id: 'session_id', key: 'rank', rows });
  scan.progress(0.6);
  const users = await countDistinct(scan, { source: events, id: 'user_id', key: 'rank', rows });
  return {
    list: page.map((row) => ({
      ...(buckets && { start: buckets[row.key.bucket]?.start }),
      campaignId: row.key.campaign,
      ...toMetrics(row, sessions.get(row.rank), users.get(row.rank)),
    })),
    total,
    ...(interval && { interval }),
  };
}
