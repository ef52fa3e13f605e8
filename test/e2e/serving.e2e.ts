import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { eventually, until } from '../support/eventually.ts';
import { feedWithCost } from '../support/feed-cost.ts';
import { agreeOn, lookUp, reverse } from '../support/money.ts';
import { ROOT } from '../support/processes.ts';
import { times } from '../support/random.ts';
import { adEvent, chargesOf, rowsOf, untilReasons } from '../support/serving.ts';
import { useStack } from '../support/stack.ts';

const DAY_MS = 86_400_000;
const stack = useStack({ faults: true });
let service;
beforeAll(async () => {
  // At noon, so that no test runs across the end of a day.
  await stack.setClock((Math.floor(Date.now() / DAY_MS) + 0.5) * DAY_MS);
  service = await stack.serve();
});
// Tests compare whole feeds, so each leaves no campaign behind.
afterEach(async () => {
  for (const { id } of await service.readAll('/v1/campaigns', 100))
    await service.delete(`/v1/campaigns/${id}`).expect(204);
});

const click = (...args) => adEvent(stack, 'click', ...args);
const impression = (...args) => adEvent(stack, 'impression', ...args);
const deliveryOf = async (id) => (await service.read(`/v1/campaigns/${id}`)).delivery;

const FIELDS = {
  advertiserId: 'acme',
  placements: ['home', 'search'],
  weight: 3,
  hours: [{ days: ['mon', 'tue'], from: '11:30', to: '14:00' }],
  frequencyCap: { impressions: 3, per: 'day' },
  price: { per: 'click', amount: '0.4' },
};

describe('the fields', () => {
  test('are kept as sent, and removed with null', async () => {
    expect(await service.campaign('fields', FIELDS)).toMatchObject(FIELDS);
    const none = { placements: null, hours: null, segments: null, frequencyCap: null, price: null };
    expect((await service.patch('/v1/campaigns/fields', none).expect(200)).body).toMatchObject(none);
  });

  test.each([
    ['segments.include', { segments: { include: ['gold'] } }],
    ['price.amount', { price: { per: 'thousandImpressions', amount: '2.0005' } }],
    ['price.amount', { price: { per: 'click', amount: '0' } }],
    ['hours.0.to', { hours: [{ days: ['mon'], from: '09:00', to: '09:00' }] }],
    ['hours.0.days', { hours: [{ days: [], from: '09:00', to: '10:00' }] }],
    ['frequencyCap.impressions', { frequencyCap: { impressions: 0, per: 'day' } }],
    ['weight', { weight: 0 }],
  ])('refuse a bad %s', async (path, fields) => {
    const { body } = await service.post('/v1/campaigns', { name: 'Bad', ...fields }).expect(400);
    expect(body.errors).toMatchObject([{ path }]);
  });
});

describe('the feed', () => {
  test('has the campaigns that name the placement, or name none', async () => {
    await service.campaign('anywhere');
    await service.campaign('at-home', { placements: ['home'] });
    expect(await service.feed('u1', '?placement=home')).toEqual(['anywhere', 'at-home']);
    expect(await service.feed('u1', '?placement=cart')).toEqual(['anywhere']);
    expect(await service.feed('u1')).toEqual(['anywhere', 'at-home']);
    expect(await service.reasons('u1', 'at-home', '?placement=cart')).toEqual(['other_placement']);
  });

  test('with a limit, keeps priorities and lets equals take turns', async () => {
    await service.campaign('first', { priority: 1 });
    for (const id of ['brand-a', 'brand-b', 'brand-c']) await service.campaign(id);
    const seen = new Set();
    await until(async () => seen.add((await service.feed('u1', '?limit=2')).join()).size === 3);
    expect(seen).toEqual(new Set(['first,brand-a', 'first,brand-b', 'first,brand-c']));
  });

  test.each([
    ['0', 'must be a whole number from 1 to 1000'],
    ['ten', 'must be a whole number from 1 to 1000'],
    ['0x10', 'must be a whole number from 1 to 1000'],
    ['99999999999999999999', 'must be a whole number from 1 to 1000'],
    ['5&limit=6', 'can be given only once'],
  ])('refuses limit=%s', async (limit, message) => {
    const { body } = await service.get(`/v1/users/u1/campaigns?limit=${limit}`).expect(400);
    expect(body.errors).toEqual([{ path: 'limit', message }]);
  });

  test('arrives whole when it is too large to send at once', async () => {
    const content = { text: 'é'.repeat(7000) };
    for (let number = 0; number < 10; number++) await service.campaign(`large-${number}`, { content });
    expect(await service.read('/v1/users/u1/campaigns')).toMatchObject({
      items: times(10, (number) => ({ id: `large-${number}`, content })),
      degraded: false,
    });
  });
});

test('outside its hours a campaign is neither shown nor claimed, and spend and redemption go on', async () => {
  await service.campaign('night', { timeZone: 'Asia/Kolkata' });
  await service.post('/v1/campaigns/night/claims', { userId: 'early' }).expect(201);
  await service.patch('/v1/campaigns/night', { hours: [{ days: ['fri'], from: '22:00', to: '02:00' }] });
  expect([await service.feed('u1'), await deliveryOf('night')]).toEqual([[], 'outside_hours']);
  expect(await service.feed('u1', '?at=2099-01-03T01:59:00%2B05:30')).toEqual(['night']);
  expect(await service.feed('u1', '?at=2099-01-03T02:00:00%2B05:30')).toEqual([]);
  const { body } = await service.post('/v1/campaigns/night/claims', { userId: 'late' }).expect(409);
  expect(body.reasons).toEqual(['outside_hours']);
  await service.post('/v1/campaigns/night/claims/early/redemption', { id: 'order' }).expect(201);
  expect(await service.spendUntilDecided('night', 's1', '1')).toBe('accepted');
});

test('delivery names what keeps a campaign from everyone, in lists too', async () => {
  await service.campaign('d-broke', { budget: { total: '0' } });
  await service.campaign('d-draft', { published: false, stock: 0 });
  await service.campaign('d-fine', { placements: ['home'], frequencyCap: { impressions: 1, per: 'day' } });
  await service.campaign('d-no-list', { targeted: true });
  expect((await service.readAll('/v1/campaigns', 10)).map(({ delivery }) => delivery)).toEqual([
    'budget_exhausted',
    'unpublished',
    'serving',
    'not_in_audience',
  ]);
});

describe('a frequency cap', () => {
  const frequencyCap = { impressions: 2, per: 'day' };

  test('counts each impression once, for its user, and blocks no claim', async () => {
    await service.campaign('capped', { frequencyCap });
    await service.campaign('uncapped');
    const yesterday = { at: new Date(stack.now() - DAY_MS).toISOString() };
    const first = impression('capped', 'i1');
    await service.send([first, first, click('capped', 'c1'), impression('capped', 'old', yesterday)]);
    await service.send([first, impression('uncapped', 'i1'), impression('capped', 'i3', { userId: 'u2' })]);
    await stack.drained('impressions');
    expect(await service.feed('u1')).toEqual(['capped', 'uncapped']);
    expect(await rowsOf(stack, 'targeting', 'uncapped')).toEqual([]);

    await service.send([impression('capped', 'i2')]);
    await untilReasons(service, 'u1', 'capped', ['frequency_capped']);
    // Counting may still be writing, which is no part of the feed's cost.
    await stack.drained('impressions');
    const isFeeds = (text) => text.includes('-targeting') && !text.includes('ADD i :marks');
    expect(await feedWithCost(stack, service, 'u1', isFeeds)).toMatchObject({
      ids: ['uncapped'],
      calls: [{ operation: 'Query' }],
    });
    expect(await service.feed('u2')).toEqual(['capped', 'uncapped']);
    expect(await service.feed('u1', `?at=${new Date(stack.now() + DAY_MS).toISOString()}`)).toContain(
      'capped',
    );
    await service.post('/v1/campaigns/capped/claims', { userId: 'u1' }).expect(201);
    await service.patch('/v1/campaigns/capped', { frequencyCap: { impressions: 3, per: 'week' } });
    expect(await service.feed('u1')).toContain('capped');
  });

  test('keeps its campaign out of a degraded feed, as an exclusion does', async () => {
    await service.post('/v1/segments', { id: 'opt-outs', name: 'Opt-outs' }).expect(201);
    await service.campaign('excluding', { segments: { exclude: ['opt-outs'] } });
    await service.campaign('unreadable', { frequencyCap });
    await service.campaign('plain');
    stack.proxies.dynamodb.rule = ({ text }) => (text.includes('-targeting') ? 'lose-request' : undefined);
    expect(await service.read('/v1/users/u1/campaigns')).toMatchObject({
      items: [{ id: 'plain' }],
      degraded: true,
    });
  });
});

describe('a price', () => {
  const price = { per: 'click', amount: '0.4' };

  test('charges each event of its type once, until what is left cannot pay it', async () => {
    await service.campaign('cpc', { price, budget: { total: '1.1' } });
    expect(await service.spendUntilDecided('cpc', 'e1', '0.01')).toBe('accepted');
    const items = [impression('cpc', 'e1'), { id: 'bad' }, click('cpc', 'e1'), click('elsewhere', 'e1')];
    expect((await service.post('/v1/events', { items }).expect(202)).body).toMatchObject({
      accepted: 3,
      charges: [
        { index: 2, status: 'accepted' },
        { index: 3, reason: 'unknown_campaign' },
      ],
    });
    await service.patch('/v1/campaigns/cpc', { price: { per: 'click', amount: '0.5' } }).expect(200);
    const tooOld = { at: new Date(stack.now() - 40 * DAY_MS).toISOString() };
    const longId = 'é'.repeat(128);
    expect(
      await chargesOf(service, [
        click('cpc', 'e1'),
        click('cpc', 'old', tooOld),
        click('cpc', longId, { userId: 'u2' }),
        click('cpc', 'e3', { userId: 'u3' }),
      ]),
    ).toEqual(['duplicate', 'too_old', 'accepted', 'budget_exhausted']);
    await untilReasons(service, 'u1', 'cpc', ['budget_exhausted']);
    await agreeOn(service, 'cpc', '0.91');
    expect(await service.panel('summary', { filters: { campaignId: ['cpc'] } })).toMatchObject({ clicks: 4 });
    await service.patch('/v1/campaigns/cpc', { price: { per: 'click', amount: '0.19' } }).expect(200);
    await untilReasons(service, 'u1', 'cpc', []);
  });

  test("gives the spend its event's time, device and page, and a reversal takes it from the same panels", async () => {
    await service.campaign('cpm', { price: { per: 'thousandImpressions', amount: '2.501' } });
    const at = new Date(stack.now()).toISOString();
    await stack.setClock(stack.now() + 2 * DAY_MS);
    const seenOn = { at, device: 'tablet', url: 'https://shop.example.com/a', category: 'Tea' };
    const items = [
      impression('cpm', 'a', seenOn),
      impression('cpm', 'b', seenOn),
      impression('cpm', 'c'),
      click('cpm', 'a'),
    ];
    expect(await chargesOf(service, items)).toEqual(['accepted', 'accepted', 'accepted']);
    await agreeOn(service, 'cpm', '0.007503');
    const filters = {
      campaignId: ['cpm'],
      device: ['tablet'],
      domain: ['shop.example.com'],
      url: ['/a'],
      category: ['Tea'],
    };
    const period = { from: at.slice(0, 10), to: at.slice(0, 10) };
    expect(await service.panel('summary', { filters, period })).toMatchObject({ spend: '0.005002' });
    expect(await lookUp(service, 'cpm', 'impression:a')).toMatchObject({ amount: '0.002501' });
    await reverse(service, 'cpm', 'r1', ['impression:a', 'impression:c']);
    await agreeOn(service, 'cpm', '0.002501');
    expect(await service.panel('summary', { filters })).toMatchObject({ spend: '0.002501' });
  });
});

describe('making a campaign', () => {
  const post = (api, path, key, body) => api.post(path, body).set('Idempotency-Key', key);

  test('under one Idempotency-Key makes one, for each user', async () => {
    const answers = await Promise.all(
      times(4, () => post(service, '/v1/campaigns', 'k', { name: 'Once', weight: 2 }).expect(201)),
    );
    answers.push(await post(service, '/v1/campaigns', 'k', { weight: 2, name: 'Once' }).expect(201));
    expect(new Set(answers.map(({ body }) => body.id)).size).toBe(1);
    await post(service, '/v1/campaigns', 'k', { name: 'Another' }).expect(422);
    await post(await service.as('staff', 'manage'), '/v1/campaigns', 'k', { name: 'Another' }).expect(201);
    expect(await service.readAll('/v1/campaigns', 10)).toHaveLength(2);
  });

  test('as a copy takes the fields and caps, and no spend or claims', async () => {
    const fields = {
      ...FIELDS,
      hours: null,
      priority: 4,
      stock: 5,
      content: { a: 1 },
      timeZone: 'Asia/Tokyo',
    };
    const caps = { total: '100', daily: '10', pacing: 'asap' };
    const { beginAt, endAt } = await service.campaign('original', {
      ...fields,
      endAt: '2099-01-01',
      budget: caps,
    });
    await service.spendUntilDecided('original', 's1', '1');
    await service.post('/v1/campaigns/original/claims', { userId: 'u1' }).expect(201);
    const { body: copy } = await post(service, '/v1/campaigns/original/copies', 'c', {
      name: 'Again',
    }).expect(201);
    expect(copy).toMatchObject({
      ...fields,
      beginAt,
      endAt,
      name: 'Again',
      published: false,
      delivery: 'unpublished',
    });
    expect(await service.budget(copy.id)).toMatchObject({ ...caps, spent: '0' });
    expect(await service.read(`/v1/campaigns/${copy.id}/stock`)).toMatchObject({ claimed: 0, remaining: 5 });
    expect((await post(service, '/v1/campaigns/original/copies', 'c', { name: 'Again' })).body.id).toBe(
      copy.id,
    );
    await service.post('/v1/campaigns/original/copies', { id: copy.id, name: 'Taken' }).expect(409);
    await service.post('/v1/campaigns/nothing/copies', { name: 'None' }).expect(404);
  });

  test('as a copy cannot leave one that is published without its caps', async () => {
    await service.campaign('source', { budget: { total: '7' } });
    const copyTo = (id) => service.post('/v1/campaigns/source/copies', { id, name: id });
    stack.proxies.dynamodb.rule = ({ text }) => (text.includes('cut-off') ? 'lose-request' : undefined);
    for (const id of ['cut-off-1', 'cut-off-2']) await copyTo(id).expect(503);
    await service.patch('/v1/campaigns/cut-off-1', { published: true }).expect(503);
    stack.proxies.dynamodb.heal();
    await service.patch('/v1/campaigns/cut-off-1', { published: true }).expect(200);
    await copyTo('cut-off-2').expect(201);
    for (const id of ['cut-off-1', 'cut-off-2']) expect((await service.budget(id)).total).toBe('7');
  });
});

test('a campaign whose budget cannot be read is listed without its usage', async () => {
  for (const id of ['readable', 'unanswered']) await service.campaign(id);
  stack.proxies.dynamodb.rule = ({ text }) => (text.includes('unanswered') ? 'lose-request' : undefined);
  const { items } = await service.read('/v1/campaigns?include=usage');
  stack.proxies.dynamodb.heal();
  expect(items).toMatchObject([{ usage: { spent: '0' } }, { id: 'unanswered', usage: null }]);
});

test("the integration guide's calls work as pasted, and again", async () => {
  const page = readFileSync(join(ROOT, 'docs/integration.md'), 'utf8');
  const [setUp, ...steps] = [...page.matchAll(/```sh\n(.*?)```/gs)].map(([, block]) => block);
  const [variables, ...creation] = setUp.replace('http://127.0.0.1:3000', service.url).split('\n\n');
  const run = async (script) => {
    const onOwnClock = script.replace('$(date -u', `$(date -u -d @${Math.floor(stack.now() / 1000)}`);
    const env = { PATH: process.env.PATH, KEY: service.key };
    const { stdout } = await promisify(execFile)('bash', ['-ec', `${variables}\n${onOwnClock}`], { env });
    expect(stdout).not.toContain('"code":');
    return stdout;
  };
  await run(creation.join('\n'));
  expect(await run(steps.join(''))).toMatch(
    /"items":\[\{"id":"coffee".*"status":"accepted".*"redeemedAt":"/s,
  );
  expect(await run(steps.join(''))).toContain('"status":"duplicate"');
  await agreeOn(service, 'coffee', '0.4');
  await eventually(async () =>
    expect(await service.panel('summary', { filters: { campaignId: ['coffee'] } })).toMatchObject({
      impressions: 1,
      clicks: 1,
      conversions: 1,
      revenue: '18.5',
    }),
  );
  expect(await service.read('/v1/campaigns/coffee/stock')).toMatchObject({ claimed: 1 });
});
