import { join } from 'node:path';
import { analyticsScenario } from '../support/analytics-scenario.ts';
import { until } from '../support/eventually.ts';
import { useStack } from '../support/stack.ts';
import { ENGINE_SETTINGS, expectEnginesToAgree } from './compare-engines.ts';
import { TRINO_FOLDER, TRINO_TLS_URL, trinoQueries } from './trino.ts';

const TRUSTED = { NODE_EXTRA_CA_CERTS: join(TRINO_FOLDER, 'certificate.pem') };

const stack = useStack({ s3: false });
const scenario = analyticsScenario(stack, 12);
let api;
beforeAll(async () => {
  api = await stack.serve({ role: 'api' });
});
afterEach(() => Promise.all(stack.instances.slice(1).map((worker) => worker.stop())));

function startWorker(ENDCAP_QUERY_ENGINE_URL, env) {
  return stack.serve({ role: 'worker', env: { ENDCAP_QUERY_ENGINE_URL, ...ENGINE_SETTINGS, ...env } });
}

async function sendBatches(count) {
  for (let batch = 0; batch < count; batch++) await scenario.sendBatch(api);
  await stack.drained('events');
}

test('over TLS with a password, every panel equals DuckDB’s and the model, before and after compaction', async () => {
  await startWorker(TRINO_TLS_URL, TRUSTED);
  await scenario.sendTrade(api);
  await sendBatches(20);
  await expectEnginesToAgree(api, scenario, 'trino', 4);

  // The retired files stay in their folders, beside the merged and the late ones.
  await stack.setClock(stack.now() + 11 * 60_000);
  const liveFiles = () => stack.sql('SELECT day FROM event_files WHERE retiredIn IS NULL');
  await until(liveFiles, (files) => new Set(files.map(({ day }) => day)).size === files.length);
  await sendBatches(4);
  expect((await stack.files('events/')).length).toBeGreaterThan((await liveFiles()).length);
  await expectEnginesToAgree(api, scenario, 'trino', 4);

  const statements = (await trinoQueries()).filter(({ session }) => session.source === 'endcap');
  expect(statements.length).toBeGreaterThan(0);
  expect(statements.filter(({ query }) => /INSERT|TABLE \S+ AS|'[us]\d+'/.test(query))).toEqual([]);
});

test.each([
  ['a wrong password', TRINO_TLS_URL.replace('@', 'typo@'), TRUSTED, /^Trino at \S+ answered 401/],
  ['a missing catalog', TRINO_TLS_URL.replace('/hive/', '/hove/'), TRUSTED, /^Trino refused .*'hove'/],
  ['a certificate that is not trusted', TRINO_TLS_URL, {}, /stopped 3 times.*self-signed certificate/],
])('with %s a report fails with its cause, and the password shows nowhere', async (_, url, env, cause) => {
  const worker = await startWorker(url, env);
  await sendBatches(3);
  const query = await api.finished(await api.submit('summary'));
  expect(query).toMatchObject({ status: 'failed', error: expect.stringMatching(cause) });
  const { password } = new URL(TRINO_TLS_URL);
  const spellings = [
    password,
    decodeURIComponent(password),
    btoa(`endcap:${decodeURIComponent(password)}`).slice(0, 20),
  ];
  for (const spelling of spellings) expect(worker.child.output + query.error).not.toContain(spelling);
});

test.each([
  ['trino://endcap:secret@127.0.0.1:9/hive', 'must look like trino://'],
  ['athena://primary/endcap', 'Athena reads only S3'],
])('%s stops the start', async (ENDCAP_QUERY_ENGINE_URL, rule) => {
  const ENDCAP_DATA_DIR = join(stack.folder, 'refused');
  const { code, output } = await stack.run(['serve'], {
    PORT: '0',
    ENDCAP_DATA_DIR,
    ENDCAP_QUERY_ENGINE_URL,
  });
  expect(code).toBe(1);
  expect(output).toContain(`ENDCAP_QUERY_ENGINE_URL: ${rule}`);
  expect(output).not.toMatch(/secret|\n\s+at /);
});
