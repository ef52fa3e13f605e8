import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { get } from 'node:http';
import { Api } from '../support/api.ts';
import { eventually, until } from '../support/eventually.ts';
import { agreeOn, lookUp, reverse } from '../support/money.ts';
import { times } from '../support/random.ts';
import { adEvent, chargesOf, rowsOf, untilReasons } from '../support/serving.ts';
import { QUICK_UPKEEP, useStack } from '../support/stack.ts';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const stack = useStack({ faults: true, env: QUICK_UPKEEP });
let main;
let other;
beforeAll(async () => {
  await stack.setClock((Math.floor(Date.now() / DAY_MS) + 0.5) * DAY_MS);
  main = await stack.serve();
  other = await stack.serve({ role: 'api', usualHeap: true });
});

const click = (...args) => adEvent(stack, 'click', ...args);
const impression = (...args) => adEvent(stack, 'impression', ...args);
const later = (ms) => stack.setClock(stack.now() + ms);
const summaryOf = (id, filters) => main.panel('summary', { filters: { campaignId: [id], ...filters } });

describe('a priced event ends counted once and charged once', () => {
  const price = { per: 'click', amount: '0.4' };

  test('after a 503, which charges nothing, and a repeat on another instance', async () => {
    await main.campaign('repeated', { price });
    const items = times(3, (number) =>
      click('repeated', `c${number}`, { userId: `u${number}`, device: 'tablet', url: '/a' }),
    );
    stack.proxies.sqs.rule = ({ text }) => (text.includes('repeated') ? 'lose-reply' : undefined);
    await main.post('/v1/events', { items }).expect(503);
    stack.proxies.sqs.heal();
    expect(await chargesOf(main, items)).toEqual(['accepted', 'accepted', 'accepted']);
    expect(await chargesOf(other, items)).toEqual(['accepted', 'accepted', 'accepted']);
    await lookUp(main, 'repeated', 'click:c2', ({ repeats }) => repeats === 1);
    await agreeOn(main, 'repeated', '1.2');
    expect(await summaryOf('repeated', { device: ['tablet'], url: ['/a'] })).toMatchObject({
      clicks: 3,
      spend: '1.2',
    });
  });

  test('after a kill between the queue and the charge, and one after the charge', async () => {
    await other.campaign('killed', { price });
    const items = [click('killed', 'c1', { device: 'smart' })];
    stack.proxies.sqs.rule = async (call) => {
      if (!call.text.includes('killed')) return undefined;
      await call.forward();
      await other.stop('SIGKILL');
      return 'lose-request';
    };
    await expect(other.post('/v1/events', { items })).rejects.toThrow();
    stack.proxies.sqs.rule = ({ text }) => (text.includes('click:c1') ? 'lose-request' : undefined);
    // Only with `disk` is a spend accepted that the queue does not have.
    await other.start({ ENDCAP_SPEND_DURABILITY: 'disk' });
    expect(await chargesOf(other, items)).toEqual(['accepted']);
    await other.restart('SIGKILL');
    stack.proxies.sqs.heal();
    await eventually(async () => expect(await chargesOf(other, items)).toEqual(['duplicate']));
    await agreeOn(main, 'killed', '0.4');
    expect(await summaryOf('killed', { device: ['smart'] })).toMatchObject({ clicks: 1, spend: '0.4' });
  });

  test('if its campaign was made a moment ago, or cannot be looked up', async () => {
    await main.campaign('fresh', { price });
    expect(await chargesOf(other, [click('fresh', 'c1')])).toEqual(['accepted']);
    await stack.setSqlReachable(false);
    try {
      const { body } = await other.post('/v1/events', { items: [click('unheard-of', 'c1')] }).expect(202);
      expect(body.charges).toEqual([{ index: 0, status: 'refused', reason: 'retry' }]);
    } finally {
      await stack.setSqlReachable(true);
    }
  });

  test('if its campaign was made a moment ago, under an id that events had named before', async () => {
    for (const id of times(5, (number) => `awaited-${number}`)) {
      expect(await chargesOf(other, [click(id, 'early')])).toEqual(['unknown_campaign']);
      await main.campaign(id, { price });
      expect(await chargesOf(other, [click(id, 'c1')])).toEqual(['accepted']);
    }
  });
});

test('a click just after an edit on another instance is judged by that edit', async () => {
  const priceOf = (amount) => ({ price: { per: 'click', amount } });
  await main.campaign('edited', { published: false });
  expect(await chargesOf(other, [click('edited', 'free')])).toEqual([]);
  for (const [id, edit, outcome] of [
    ['c1', { published: true, ...priceOf('5') }, 'accepted'],
    ['c2', priceOf('0.2'), 'accepted'],
    ['c3', { published: false }, 'campaign_not_live'],
  ]) {
    await main.patch('/v1/campaigns/edited', edit).expect(200);
    expect(await chargesOf(other, [click('edited', id, { userId: id })])).toEqual([outcome]);
  }
  await agreeOn(main, 'edited', '5.2');
});

test('an instance that is cut off from SQL calls no campaign unknown, even one that it has looked for before', async () => {
  const claim = () => other.post('/v1/campaigns/sought/claims', { userId: 'u1' });
  const items = [click('sought', 'c1')];
  expect(await chargesOf(other, items)).toEqual(['unknown_campaign']);
  expect(await other.spend('sought', 's1', '1')).toBe('unknown_campaign');
  await claim().expect(404);
  await stack.setSqlReachable(false);
  try {
    const { body } = await other.post('/v1/events', { items }).expect(202);
    expect(body.charges).toEqual([{ index: 0, status: 'refused', reason: 'retry' }]);
    expect(await other.spend('sought', 's1', '1')).toBe('retry');
    expect((await claim()).status).toBeGreaterThanOrEqual(500);
  } finally {
    await stack.setSqlReachable(true);
  }
});

test('revoked keys and edits reach an instance that cannot read an announced budget', async () => {
  const { body: issued } = await main.post('/v1/keys', { user: 'leaver', scopes: ['read'] }).expect(201);
  const leaver = new Api(other.url, issued.key);
  await leaver.get('/v1/keys/current').expect(200);
  await main.campaign('announced');
  stack.proxies.dynamodb.rule = ({ operation }) =>
    operation === 'BatchGetItem' ? 'lose-request' : undefined;
  await main.setBudget('announced', { total: '5' });
  await until(() => other.metric('task_failures_total{task="follow-budget-changes"}'));
  await main.delete(`/v1/keys/${issued.id}`).expect(204);
  await main.patch('/v1/campaigns/announced', { published: false }).expect(200);
  await eventually(() => leaver.get('/v1/keys/current').expect(401));
  await until(async () => !(await other.feed('u1')).includes('announced'));
});

describe('frequency counts', () => {
  test('survive lost writes and replies, and bite on every instance', async () => {
    await main.campaign('lossy', { frequencyCap: { impressions: 2, per: 'campaign' } });
    // More than the SDK's own attempts, so that the message has to come again.
    const fates = { UpdateItem: times(4, () => 'lose-reply'), PutItem: times(3, () => 'lose-request') };
    stack.proxies.dynamodb.rule = ({ operation, text }) =>
      text.includes('lossy#') ? fates[operation]?.pop() : undefined;
    await other.send([impression('lossy', 'i1')]);
    await until(async () => (await rowsOf(stack, 'counted-users', 'lossy')).length === 1);
    expect([fates, await other.reasons('u1', 'lossy')]).toEqual([{ UpdateItem: [], PutItem: [] }, []]);
    await main.send([impression('lossy', 'i2')]);
    for (const api of [main, other]) await untilReasons(api, 'u1', 'lossy', ['frequency_capped']);
  });

  test('stay small for a robot, and are deleted once they no longer matter', async () => {
    const caps = { hourly: 'hour', ending: 'campaign', lasting: 'campaign' };
    for (const [id, per] of Object.entries(caps))
      await main.campaign(id, { frequencyCap: { impressions: 1, per } });
    await main
      .patch('/v1/campaigns/ending', { endAt: new Date(stack.now() + HOUR_MS).toISOString() })
      .expect(200);
    await main.send(
      Object.keys(caps).flatMap((id) => times(5, (n) => impression(id, `i${n}`, { userId: `u${n}` }))),
    );
    for (const round of [1, 2, 3])
      await main.send(times(200, (n) => impression('hourly', `robot-${round}-${n}`)));
    await stack.drained('impressions');
    const sizes = (await rowsOf(stack, 'targeting', 'hourly')).map(({ i }) => i.SS.length);
    expect(Math.max(...sizes)).toBeLessThan(45);

    const expectRows = (expected) =>
      eventually(async () => {
        for (const table of ['targeting', 'counted-users'])
          for (const [id, count] of Object.entries(expected))
            expect(await rowsOf(stack, table, id)).toHaveLength(count);
      });
    await later(2 * HOUR_MS);
    await expectRows({ hourly: 0, ending: 5, lasting: 5 });
    await later(DAY_MS);
    await expectRows({ ending: 0, lasting: 5 });
    await until(
      async () => (await stack.sql("SELECT * FROM counted_periods WHERE campaignId = 'ending'")).length === 0,
    );
    expect(await main.reasons('u1', 'lasting')).toEqual(['frequency_capped']);
  });
});

test('an archived campaign leaves memory, and all that needs it still works', async () => {
  await main.campaign('gone', { advertiserId: 'acme', timeZone: 'Asia/Tokyo' });
  await main.post('/v1/campaigns/gone/claims', { userId: 'holder' }).expect(201);
  await main.spendUntilDecided('gone', 's1', '2');
  await agreeOn(main, 'gone', '2');
  await main.delete('/v1/campaigns/gone').expect(204);
  const unarchived = (await main.readAll('/v1/campaigns', 100)).length;
  const forget = async () => {
    await later(3 * HOUR_MS);
    await until(async () => (await other.metric('snapshot_campaigns')) === unarchived);
  };
  await forget();
  await other.restart();
  expect(await other.metric('snapshot_campaigns')).toBe(unarchived);
  expect(await other.read('/v1/statement?advertiserId=acme')).toMatchObject({
    lines: [{ campaignId: 'gone', net: '2' }],
  });
  expect(await other.spend('gone', 's2', '1')).toBe('campaign_not_live');
  await forget();
  expect((await other.read('/v1/users/holder/claims')).items).toMatchObject([{ campaign: { id: 'gone' } }]);
  await forget();
  expect(await reverse(other, 'gone', 'r1', ['s1'])).toMatchObject({ amount: '2' });
  await agreeOn(other, 'gone', '0');
});

test('finished jobs are deleted in time, except those that can still be used', async () => {
  await main.campaign('old-jobs', { targeted: true });
  const list = await main.importList('old-jobs', ['u1']);
  const history = 'id,at,type\nh1,2025-01-01T00:00:00Z,view\n';
  const [dryRun, real] = [await main.importEvents(history, 'dryRun=true'), await main.importEvents(history)];
  const reversal = await reverse(main, 'old-jobs', 'r', ['none']);
  await later(101 * DAY_MS);
  const recent = await main.importList('old-jobs', ['u2'], 'mode=add');
  // Each kind is swept when its own timer next ticks, or at a start.
  await main.restart();
  await eventually(async () => {
    for (const { id } of [list, dryRun]) await main.get(`/v1/imports/${id}`).expect(404);
    expect(await stack.sql("SELECT id FROM jobs WHERE kind = 'reversals'")).toEqual([]);
  });
  await main.get(`/v1/imports/${recent.id}`).expect(200);
  expect(await main.read('/v1/campaigns/old-jobs/reversals/r')).toEqual(reversal);
  expect(await main.feed('u1')).toContain('old-jobs');
  const revert = await main.post(`/v1/imports/${real.id}/revert`).expect(202);
  expect(await main.ended(revert.body)).toMatchObject({ status: 'done' });
});

test('large feeds that nobody reads hold little memory', async () => {
  const content = { text: 'x'.repeat(16_000) };
  for (let number = 0; number < 500; number++) await other.campaign(`large-${number}`, { content });
  const residentMb = () =>
    Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${other.child.process.pid}/status`, 'utf8'))[1]) / 1024;
  expect((await other.feed('u1')).length).toBeGreaterThanOrEqual(500);
  const before = residentMb();
  const headers = { authorization: `Bearer ${other.key}` };
  const requests = times(100, () => get(`${other.url}/v1/users/u1/campaigns`, { headers, agent: false }));
  await Promise.all(requests.map((request) => once(request, 'response')));
  // Together they are 800 MB.
  expect(residentMb() - before).toBeLessThan(200);
  for (const request of requests) request.destroy();
  await other.get('/health/ready').expect(200);
});
