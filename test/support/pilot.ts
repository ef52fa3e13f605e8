// A deployment on embedded stores that has had every kind of traffic, and was killed with work under way.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { SQS } from '@aws-sdk/client-sqs';
import { Api } from './api.ts';
import { embeddedStoreSettings } from './embedded-stores.ts';
import { eventually, until } from './eventually.ts';
import { views } from './events.ts';
import { Instance } from './instance.ts';
import { agreeOn, lookUp, reverse } from './money.ts';
import { ROOT } from './processes.ts';
import { times } from './random.ts';

export const ERASED_USER = 'household-4410';
/** Text that the two databases, or a reader of lines, could take differently. */
const AWKWARD = "Café 🛒 O'Neil \\ ? \u2028 \0 end";
const DEAD_LETTER = '{"version":1,"events":0}';
/** More than a page of rows, under a key of two columns. */
const REVERSED_IDS = times(520, (index) => `r${index}`);

export function embeddedInstance(ENDCAP_DATA_DIR, options = {}) {
  const env = { ENDCAP_DATA_DIR, ENDCAP_FLUSH_SECONDS: '1', ENDCAP_JOB_LEASE_SECONDS: '3', ...options.env };
  return new Instance({ ...options, env });
}

/** Answers what `expectPilot` needs to know. */
export async function runPilot(folder) {
  const pilot = embeddedInstance(folder);
  const heldCalls = `${folder}-held-calls`;
  const crashing = embeddedInstance(folder, {
    role: 'api',
    nodeArgs: ['--import', pathToFileURL(join(ROOT, 'test/upgrade/hold-calls.js')).href],
    env: { ENDCAP_FLUSH_SECONDS: '60', TEST_HELD_CALLS_FILE: heldCalls },
  });
  try {
    const finished = await fill(await pilot.start());
    await pilot.stop();
    writeFileSync(heldCalls, '');
    return { ...finished, ...(await leaveUnfinished(await crashing.start(), folder, heldCalls)) };
  } finally {
    for (const { child } of [pilot, crashing]) await child?.stop('SIGKILL');
  }
}

async function fill(api) {
  await api.campaign('sale', {
    targeted: true,
    stock: 2,
    content: { text: AWKWARD },
    budget: { total: '100' },
  });
  await api.campaign('Sale', { name: 'Café 🛒' });
  const { key } = await api.as('till', 'serve');
  const revoked = (await api.post('/v1/keys', { user: 'left', scopes: ['read'] }).expect(201)).body;
  await api.delete(`/v1/keys/${revoked.id}`).expect(204);
  await api.importList('sale', ['ann', 'bob', ERASED_USER]);
  await api.post('/v1/campaigns/sale/claims', { userId: 'ann' }).expect(201);
  await api.post('/v1/campaigns/sale/claims/ann/redemption', { id: 'order-1' }).expect(201);
  await api.spendUntilDecided('sale', 'filed', '12.500001', ERASED_USER);
  await until(
    () => api.spendBatch(REVERSED_IDS.map((id) => ({ id, campaignId: 'sale', amount: '0.01' }))),
    (outcomes) => !outcomes.includes('retry'),
  );
  const monthsAgo = new Date(Date.now() - 100 * 86_400_000).toISOString();
  await api.importEvents(`id,at,type,user_id,campaign_id,value\nbought,${monthsAgo},conversion,bob,sale,9\n`);
  await lookUp(api, 'sale', REVERSED_IDS.at(-1));
  await reverse(api, 'sale', 'fraud', REVERSED_IDS);
  const erasure = (await api.delete(`/v1/users/${ERASED_USER}`).expect(202)).body;
  await api.untilErased(erasure);
  await until(
    () => api.read('/v1/users/bob/activity'),
    ({ items }) => items.length === 1,
  );
  await agreeOn(api, 'sale', '12.500001');
  return { key, revokedKey: revoked.key, report: await api.finished(await api.submit('summary')) };
}

async function leaveUnfinished(api, folder, heldCalls) {
  await api.send(views('2025-04-01', 0, 30));
  // From before the erasure, which only its tombstone can tell.
  const at = new Date(Date.now() - 3_600_000).toISOString();
  await api.send([{ id: 'late', type: 'click', at, campaignId: 'sale', userId: ERASED_USER }]);
  const queuedImport = await api.startList('sale', ['cat'], 'mode=add');
  const queuedReport = await api.submit('campaigns');
  await sendDeadLetter(folder);

  await api.spendUntilDecided('sale', 'queued', '2');
  await eventually(async () => expect(await api.metric('journal_backlog_spends')).toBe(0));
  writeFileSync(heldCalls, '^SendMessage');
  await api.spendUntilDecided('sale', 'journaled', '5');
  writeFileSync(heldCalls, '^SendMessage\n^PutItem');
  await api.spendUntilDecided('sale', 'unreported', '0.25');
  expect(await api.metric('journal_backlog_spends')).toBe(2);
  return { queuedImport, queuedReport };
}

async function sendDeadLetter(folder) {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_ENDPOINT_URL_SQS: endpoint } = embeddedStoreSettings(folder);
  const sqs = new SQS({
    region: 'us-east-1',
    endpoint,
    useQueueUrlAsEndpoint: false,
    credentials: { accessKeyId, secretAccessKey: 'unused' },
  });
  const { QueueUrl } = await sqs.getQueueUrl({ QueueName: 'endcap-events-dead-letters' });
  await sqs.sendMessage({ QueueUrl, MessageBody: DEAD_LETTER });
}

/** All that the pilot was told, and all that it had left to do. It adds no spend and takes no stock. */
export async function expectPilot(api, { key, revokedKey, report, queuedImport, queuedReport }) {
  await agreeOn(api, 'sale', '19.750001');
  expect(await api.budget('sale')).toMatchObject({ total: '100', leased: '0', unconfirmed: '0' });
  const till = new Api(api.url, key);
  await new Api(api.url, revokedKey).get('/v1/campaigns').expect(401);
  await till
    .post('/v1/campaigns/sale/claims/ann/redemption', { id: 'order-2' })
    .expect(409, /already_redeemed/);
  expect(await api.read('/v1/campaigns/sale/stock')).toMatchObject({ claimed: 1, remaining: 1 });
  expect((await api.read('/v1/campaigns/sale')).content).toEqual({ text: AWKWARD });
  expect((await api.read('/v1/campaigns/Sale')).name).toBe('Café 🛒');
  expect((await api.read('/v1/campaigns/sale/reversals/fraud')).results).toEqual(
    REVERSED_IDS.map((spendId) => ({ spendId, status: 'reversed' })),
  );

  expect(await api.ended(queuedImport)).toMatchObject({ status: 'done' });
  expect(await api.members('sale')).toEqual(['ann', 'bob', 'cat']);
  await until(() => till.feed('cat').then((ids) => ids.includes('sale')));
  expect(await till.feed('bob')).toContain('sale');
  expect(await till.feed(ERASED_USER)).toEqual(['Sale']);
  expect(await api.query(report)).toEqual(report);
  expect(await api.finished(queuedReport)).toMatchObject({ status: 'processed' });
  await eventually(async () =>
    expect(await api.panel('summary')).toMatchObject({ views: 30, clicks: 1, revenue: '9', redemptions: 1 }),
  );
  expect((await api.read('/v1/users/bob/activity')).items).toMatchObject([{ id: 'bought' }]);
  await eventually(async () =>
    expect(await api.read('/v1/events/dead-letters')).toMatchObject({
      count: 1,
      sample: [{ preview: DEAD_LETTER }],
    }),
  );
}
