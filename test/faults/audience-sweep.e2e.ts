import { until } from '../support/eventually.ts';
import { times } from '../support/random.ts';
import { believeClock } from '../support/retention.ts';
import { useStack } from '../support/stack.ts';

const HOUR_MS = 3_600_000;
const stack = useStack();
let service;

beforeAll(async () => {
  service = await stack.serve();
});

async function rowsOf(listKey) {
  const { Items } = await stack.dynamo.scan({ TableName: stack.name('targeting') });
  return Items.filter(({ c }) => c.S.startsWith(listKey))
    .map(({ u, c, m }) => `${u.S} ${c.S} ${m.BOOL}`)
    .sort();
}

function rowsAtLast(listKey, count) {
  return until(
    () => rowsOf(listKey),
    (rows) => rows.length === count,
  );
}

async function passHours(hours, env) {
  await service.stop();
  await stack.setClock(stack.now() + hours * HOUR_MS);
  await believeClock(stack);
  await service.start(env);
}

function inHours(hours) {
  return new Date(stack.now() + hours * HOUR_MS).toISOString();
}

async function sweepsPlanned() {
  for (const task of ['plan-audience-sweeps', 'plan-audience-clearings'])
    await until(
      () => service.metric(`task_seconds_count{task="${task}"}`),
      (runs) => runs > 0,
    );
}

function settled() {
  return until(
    () => stack.sql("SELECT id FROM jobs WHERE kind LIKE 'audience-%' AND status <> 'done'"),
    ({ length }) => length === 0,
  );
}

test('a day later, only the rows of members are left, and none of archived campaigns or deleted segments', async () => {
  for (const id of ['swept', 'archived']) await service.campaign(id, { targeted: true });
  const [dropped] = await Promise.all([
    service.segment('deleted', ['a']),
    service.importList('archived', ['a', 'b']),
  ]);
  for (const list of ['abc', 'ad', 'abd']) await service.importList('swept', list.split(''));
  await service.delete('/v1/campaigns/archived').expect(204);
  await service.delete('/v1/segments/deleted').expect(204);
  expect(await rowsOf('archived')).toHaveLength(2);
  expect(await rowsOf('@')).toHaveLength(1);
  expect(await rowsOf('swept')).toHaveLength(7);

  await passHours(25);
  await rowsAtLast('archived', 0);
  await rowsAtLast('@', 0);
  await until(
    () => stack.files(`audiences/${dropped.id}`),
    ({ length }) => length === 0,
  );
  await service.get('/v1/campaigns/archived/audience').expect(409, /no longer kept/);
  expect(await rowsAtLast('swept', 3)).toEqual(['a swept#1 true', 'b swept#3 true', 'd swept#2 true']);
  expect(await service.importList('swept', ['c'], 'mode=add')).toMatchObject({ users: 4, added: 1 });
  expect(await service.feed('c')).toContain('swept');
});

test('a removal that was committed by a clock ahead is swept in its turn, so the user is not back', async () => {
  await service.campaign('skewed', { targeted: true });
  for (const list of ['ab', 'b', 'ab', 'b']) await service.importList('skewed', list.split(''));
  await stack.sql(
    "UPDATE audience_versions SET committedAt = committedAt + ? WHERE campaignId = 'skewed' AND version = 2",
    [72 * HOUR_MS],
  );

  await passHours(25);
  await sweepsPlanned();
  await settled();
  expect(await service.feed('a')).not.toContain('skewed');
  expect(await rowsOf('skewed')).toEqual(['b skewed#1 true']);
});

test('a clock that jumps ahead deletes no row, since a write may still be on its way', async () => {
  await service.campaign('jumped', { targeted: true, endAt: inHours(1) });
  for (const list of ['ab', 'b']) await service.importList('jumped', list.split(''));

  await service.stop();
  await stack.setClock(stack.now() + 72 * HOUR_MS);
  await service.start();
  await sweepsPlanned();
  await settled();
  expect(await rowsOf('jumped')).toHaveLength(3);

  await passHours(25);
  await rowsAtLast('jumped', 0);
});

test("an ended campaign's rows go, and come back when it is extended, while a paused one's stay", async () => {
  await service.campaign('ended', { targeted: true, endAt: inHours(1) });
  await service.campaign('paused', { targeted: true, published: false, endAt: inHours(500) });
  await Promise.all(['ended', 'paused'].map((id) => service.importList(id, ['a', 'b', 'c'])));
  await service.importList('ended', ['a', 'c', 'd']);
  const whileLive = `?at=${inHours(0.5)}`;

  await passHours(26);
  await rowsAtLast('ended', 0);
  await settled();
  expect(await rowsOf('paused')).toHaveLength(3);
  expect(await service.members('ended')).toEqual(['a', 'c', 'd']);
  expect(await service.reasons('a', 'ended')).toEqual(['ended']);
  expect(await service.reasons('b', 'ended')).toEqual(['ended', 'not_in_audience']);
  expect(await service.feed('d', whileLive)).toContain('ended');

  await service.importList('ended', ['c'], 'mode=remove');
  await service.patch('/v1/campaigns/ended', { endAt: inHours(1) }).expect(200);
  await service.importList('ended', ['e'], 'mode=add');
  const feeds = await Promise.all(['a', 'b', 'c', 'd', 'e'].map((userId) => service.feed(userId)));
  expect(feeds.map((feed) => feed.includes('ended'))).toEqual([true, false, false, true, true]);

  await passHours(26);
  await rowsAtLast('ended', 0);
});

test('a campaign that is extended while its rows go gets all of them back, through a kill', async () => {
  const users = times(4500, (number) => `user-${number}`);
  await service.campaign('large', { targeted: true, endAt: inHours(1) });
  await service.importList('large', users);
  await passHours(26, { ENDCAP_IMPORT_WRITES_PER_SECOND: '500' });
  await until(
    () => rowsOf('large'),
    ({ length }) => length < users.length,
  );
  await service.patch('/v1/campaigns/large', { endAt: null }).expect(200);
  await service.restart('SIGKILL');
  await settled();
  expect(await rowsOf('large')).toHaveLength(users.length);
});
