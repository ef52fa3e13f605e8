import { times } from '../support/random.ts';
import { Stack } from '../support/stack.ts';
import { show } from './harness.ts';
import { httpRequest, warmLoad } from './load.ts';

const DIGITS = `(${times(10, (digit) => `SELECT ${digit} AS d`).join(' UNION ALL ')})`;
const NUMBERS = `(SELECT ${times(5, (place) => `t${place}.d * ${10 ** place}`).join(' + ')} + 2 AS n FROM ${times(5, (place) => `${DIGITS} t${place}`).join(', ')})`;

/** Copies the one finished query 100,000 times. One copy in a thousand is a favourite, and one has failed. */
async function multiplyHistory(stack) {
  await stack.sql(
    `INSERT INTO jobs (id, kind, lane, position, status, input, state, progress, runs, attempts, mustFinish, createdAt)
     SELECT CAST(n AS CHAR), kind, lane, n, CASE WHEN n % 1000 = 1 THEN 'failed' ELSE status END, input, state, progress, 1, 1, 0, createdAt
     FROM jobs, ${NUMBERS} numbers WHERE kind = 'report-queries'`,
  );
  await stack.sql(
    `INSERT INTO report_queries (id, principal, position, isFavorite, requestHash, createdAt)
     SELECT id, lane, position, position % 1000 = 0, '', createdAt FROM jobs WHERE kind = 'report-queries' AND position > 1`,
  );
}

export async function run() {
  const stack = await new Stack().start({ env: {} });
  const service = await stack.serve();
  await service.importEvents(
    `at,type,url\n${times(5000, (index) => `2026-01-02,view,/page-${index}`).join('\n')}`,
  );
  const { queryId } = await service.finished(await service.submit('filters', 'summary', 'articles'));
  const measure = async (label, path) => {
    const requests = {
      next: () => httpRequest('GET', `/v1/reports/queries${path}`),
      isGood: (answer) => answer.startsWith('HTTP/1.1 200'),
    };
    const { p50, p99 } = await warmLoad(service.url, { ...requests, connections: 1, seconds: 2 }, 1);
    show(`${label}: p50, p99 ms`, `${p50}, ${p99}`);
  };
  await measure('Opening a query with three panels', `/${queryId}`);
  await multiplyHistory(stack);
  await measure('  among 100,000', `/${queryId}`);
  const cursor = (position) => `cursor=${Buffer.from(String(position)).toString('base64url')}`;
  await measure('A page of history among 100,000', '');
  await measure('  its last page', `?${cursor(51)}`);
  for (const filter of [
    'favorite=true',
    'status=failed',
    'status=processed',
    'status=new',
    'favorite=true&status=failed',
  ]) {
    await measure(`  ${filter}`, `?${filter}`);
  }
  await stack.stop();
}
