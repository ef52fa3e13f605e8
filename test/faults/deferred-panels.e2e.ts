import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { views } from '../support/events.ts';
import { NEWER_RELEASE } from '../support/processes.ts';
import { listen } from '../support/proxies.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack({ s3: false });
afterEach(() => Promise.all(stack.instances.map((instance) => instance.stop())));

/** Starts a service for which 30 events are too many to answer at once, and sends it so many on one date. */
async function serveWithViewsOn(date, env) {
  const service = await stack.serve({ env: { ENDCAP_DIRECT_QUERY_ROWS: '1', ...env } });
  await service.send(views(date, 0, 30));
  await stack.drained('events');
  const ask = async () =>
    service.finished(await service.submit(['summary', { period: { from: date, to: date } }]));
  return { service, ask };
}

test('a costly panel is reused, and computed again if its stored result is damaged', async () => {
  const { service, ask } = await serveWithViewsOn('2020-01-10');
  const earlier = await stack.files('panel-cache/');
  const expectViews = async (computed) => {
    expect((await ask()).endpoints[0].result).toMatchObject({ views: 30 });
    expect(await service.metric('panels_total')).toBe(computed);
  };
  await expectViews(1);
  await expectViews(1);

  const key = (await stack.files('panel-cache/')).find((stored) => !earlier.includes(stored));
  const path = join(stack.filesFolder, key);
  const bytes = readFileSync(path);
  writeFileSync(path, bytes.with(30, bytes[30] ^ 1));
  await expectViews(2);
  await expectViews(2);
});

test('a stored panel is not reused by a build that has another metric', async () => {
  const older = await serveWithViewsOn('2020-03-10');
  expect((await older.ask()).endpoints[0].result).not.toHaveProperty('pageViews');
  await older.service.stop();

  // The events are repeats, so the day keeps its files.
  const newer = await serveWithViewsOn('2020-03-10', NEWER_RELEASE);
  expect((await newer.ask()).endpoints[0].result).toMatchObject({ views: 30, pageViews: 30 });
});

test('a remote engine is given no period with a file that has yet to be brought to the current format', async () => {
  const refusingTrino = createServer((_, response) => response.writeHead(401).end());
  const ENDCAP_QUERY_ENGINE_URL = `trino://127.0.0.1:${await listen(refusingTrino)}/hive/endcap`;
  try {
    const { ask } = await serveWithViewsOn('2020-02-10', { ENDCAP_QUERY_ENGINE_URL });
    expect(await ask()).toMatchObject({ status: 'failed', error: expect.stringContaining('answered 401') });

    await stack.sql('UPDATE event_files SET checksum = NULL WHERE firstAt = ?', [
      Date.parse('2020-02-10T12:00:00Z'),
    ]);
    expect((await ask()).endpoints).toMatchObject([{ engine: 'duckdb', result: { views: 30 } }]);
  } finally {
    refusingTrino.close().closeAllConnections();
  }
});
