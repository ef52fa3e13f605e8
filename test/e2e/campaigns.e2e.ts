import { until } from '../support/eventually.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack();
let service;
beforeAll(async () => {
  service = await stack.serve({ env: { ENDCAP_TIME_ZONE: 'America/New_York', TZ: 'Asia/Tokyo' } });
});

test('only the name is required', async () => {
  const { body, headers } = await service.post('/v1/campaigns', { name: 'Bare' }).expect(201);
  expect(body).toMatchObject({
    published: false,
    targeted: false,
    endAt: null,
    priority: 0,
    stock: null,
    state: 'unpublished',
    timeZone: 'America/New_York',
    audience: { version: 0, users: 0 },
  });
  await service.get(headers.location).expect(200, body);
});

test('the last day is whole: live at 23:59:59 in Tokyo, and ended a second later', async () => {
  const campaign = await service.campaign('march', {
    beginAt: '2027-03-01',
    endAt: '2027-03-31',
    timeZone: 'Asia/Tokyo',
  });
  expect(campaign).toMatchObject({
    beginAt: '2027-03-01T00:00:00+09:00',
    endAt: '2027-04-01T00:00:00+09:00',
  });
  const at = (time) => `?at=${encodeURIComponent(`${time}+09:00`)}`;
  expect(await service.feed('u1', at('2027-03-31T23:59:59'))).toContain('march');
  expect(await service.feed('u1', at('2027-04-01T00:00:00'))).not.toContain('march');
  expect(await service.reasons('u1', 'march', at('2027-02-28T23:59:59'))).toEqual(['not_started']);
});

test('ids differ by case, and are never reused', async () => {
  await service.campaign('Ab');
  await service.campaign('ab');
  await service.delete('/v1/campaigns/ab').expect(204);
  await service.delete('/v1/campaigns/ab').expect(204);
  expect((await service.read('/v1/campaigns/Ab')).state).toBe('live');
  expect((await service.read('/v1/campaigns/ab')).state).toBe('archived');
  expect((await service.post('/v1/campaigns', { id: 'ab', name: 'Again' }).expect(409)).body.code).toBe(
    'already_exists',
  );
  expect((await service.patch('/v1/campaigns/ab', { priority: 1 }).expect(409)).body.code).toBe('archived');
});

test('a change touches only the fields sent, and one of two racing edits wins', async () => {
  const content = JSON.parse('{"title":"セール 😀","__proto__":{"a":[1,null]}}');
  const created = await service.campaign('edited', { endAt: '2099-01-01T09:30', content, stock: 5 });
  const { etag } = (await service.get('/v1/campaigns/edited')).headers;
  const edits = await Promise.all(
    [1, 2].map(() =>
      service.patch('/v1/campaigns/edited', { priority: 7, endAt: null }).set('if-match', etag),
    ),
  );
  expect(edits.map(({ status }) => status).sort((a, b) => a - b)).toEqual([200, 412]);
  expect(JSON.stringify(await service.read('/v1/campaigns/edited'))).toBe(
    JSON.stringify({ ...created, priority: 7, endAt: null, content }),
  );
});

test.each([
  [{ name: ' ' }, 'name'],
  [{ id: 'no spaces' }, 'id'],
  [{ beginAt: '2027-02-30' }, 'beginAt'],
  [{ beginAt: '2027-03-02', endAt: '2027-03-01' }, 'endAt'],
  [{ timeZone: '+09:00' }, 'timeZone'],
  [{ stock: -1 }, 'stock'],
  [{ content: [] }, 'content'],
  [{ content: JSON.parse(`${'{"a":'.repeat(17)}1${'}'.repeat(17)}`) }, 'content'],
  [{ colour: 'red' }, 'colour'],
])('%j is refused, by its path', async (fields, path) => {
  const { body } = await service.post('/v1/campaigns', { name: 'Bad', ...fields }).expect(400);
  expect(body.errors).toEqual([{ path, message: expect.any(String) }]);
});

test('a number that JSON would round is refused rather than changed', async () => {
  const post = (json) => service.upload('/v1/campaigns', json, { 'content-type': 'application/json' });
  await post('{"name":"x","content":{"sku":9007199254740993}}').expect(400, /cannot be read exactly/);
  await post('{"name":"x","content":{"ratio":0.30000000000000004}}').expect(201);
});

test('the list filters by state and text, and pages in code point order', async () => {
  await service.campaign('list-b', { name: 'ÉTÉ 100% Straße', beginAt: '2020-01-01', endAt: '2020-01-02' });
  await service.campaign('list-a', { beginAt: '2099-01-01' });
  await service.campaign('list-Z');
  const ids = async (query) => (await service.readAll(`/v1/campaigns?${query}`, 2)).map(({ id }) => id);
  expect(await ids('q=LIST-')).toEqual(['list-Z', 'list-a', 'list-b']);
  expect(await ids(`q=${encodeURIComponent('été')}`)).toEqual(['list-b']);
  expect(await ids('q=strasse')).toEqual(['list-b']);
  expect(await ids('q=%25')).toEqual(['list-b']);
  for (const [state, id] of [
    ['live', 'list-Z'],
    ['scheduled', 'list-a'],
    ['ended', 'list-b'],
  ])
    expect(await ids(`q=list-&state=${state}`)).toEqual([id]);
  await service.delete('/v1/campaigns/list-a').expect(204);
  expect(await ids('q=list-&state=archived')).toEqual(['list-a']);
});

test('the list finds words in any order, and pages from the newest', async () => {
  const made = [];
  for (const id of ['aged-b', 'aged-c', 'aged-a'])
    made.push(await service.campaign(id, { name: `Promo ${id} shoes` }));
  await service.campaign('aged-hats', { name: 'Promo hats' });
  const listed = await service.readAll('/v1/campaigns?q=SHOES++promo&order=newest', 1);
  const newestFirst = (a, b) => Date.parse(b.createdAt) - Date.parse(a.createdAt) || a.id.localeCompare(b.id);
  expect(listed).toEqual(made.toSorted(newestFirst));
  const { nextCursor } = await service.read('/v1/campaigns?limit=1');
  await service.get(`/v1/campaigns?order=newest&cursor=${nextCursor}`).expect(400, /same order/);
});

test('the list includes caps, spend and claims on request', async () => {
  await service.campaign('usage-a', { stock: 3, budget: { total: '10' } });
  await service.campaign('usage-b');
  await service.post('/v1/campaigns/usage-a/claims', { userId: 'u1' }).expect(201);
  await service.spendUntilDecided('usage-a', 's1', '2.5');
  await service.flush();
  const { items } = await service.read('/v1/campaigns?q=usage-&include=usage');
  expect(items.map(({ usage }) => usage)).toEqual([
    { total: '10', daily: null, spent: '2.5', spentToday: '2.5', claimed: 1 },
    { total: null, daily: null, spent: '0', spentToday: '0', claimed: null },
  ]);
});

test('a change shows at once here, and soon on another instance', async () => {
  const other = await stack.serve({ role: 'api' });
  await service.campaign('spreading', { priority: 99 });
  expect((await service.feed('u1'))[0]).toBe('spreading');
  await until(
    () => other.feed('u1'),
    (ids) => ids[0] === 'spreading',
  );
});
