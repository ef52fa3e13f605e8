// Database: sqlite
import { readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { indexAll } from '../support/event-index.ts';
import { until } from '../support/eventually.ts';
import { times } from '../support/random.ts';
import { useStack } from '../support/stack.ts';
import { placesHolding } from '../support/stored-text.ts';

const stack = useStack({ s3: false });
let service;
beforeAll(async () => {
  service = await stack.serve();
});

let lastId = 0;
const view = (date, sessionId, more) => ({
  id: `e${++lastId}`,
  type: 'view',
  at: `${date}T12:00:00Z`,
  sessionId,
  userId: `user-of-${sessionId}`,
  url: '/a',
  ...more,
});
const views = (date, count, prefix) => times(count, (n) => view(date, `${prefix}-${n}`));
const importAll = (events) =>
  service.importEvents(events.map((event) => JSON.stringify(event)).join('\n'), '', {
    'content-type': 'application/x-ndjson',
  });
const during = (year, more) => ({ period: { from: `${year}-01-01`, to: `${year}-12-31` }, ...more });

async function erase(userId) {
  const { body: erasure } = await service.delete(`/v1/users/${userId}`).expect(202);
  await service.untilErased(erasure);
}

async function panelFrom(source, panel, params) {
  const answered = () => service.metric(`panels_total{source="${source}"}`);
  const before = await answered();
  const result = await service.panel(panel, params);
  expect(await answered()).toBe(before + 1);
  return result;
}

/** Changes one bit in each of the columns that `choose` takes from the footer of a stored block file. */
function flipBitIn(key, choose) {
  const path = join(stack.filesFolder, key);
  const bytes = readFileSync(path);
  const footer = JSON.parse(
    bytes.subarray(bytes.lastIndexOf(key.includes('/events/') ? '{"events"' : '{"hashes"'), -8),
  );
  for (const { offset, patches } of choose(footer)) bytes[offset + 8 * patches] ^= 64;
  writeFileSync(path, bytes);
}

/** Moves the clock on until a file of the index has been retired, and its events have their index again. */
async function untilMadeAgain(table, id) {
  await until(async () => {
    await stack.setClock(stack.now() + 5000);
    return (await stack.sql(`SELECT id FROM ${table} WHERE id = ? AND retiredAt IS NULL`, [id])).length === 0;
  });
  await indexAll(stack);
}

test('a session counts once across months, devices and late events, among more sessions than are read without their hashes', async () => {
  await importAll(views('2011-01-05', 110_000, 'long'));
  await indexAll(stack);
  await service.send([
    view('2011-09-01', 'long-7', { device: 'tablet' }),
    view('2011-01-05', 'long-109999'),
    view('2011-09-01', 'fresh', { url: '/new' }),
  ]);
  await stack.drained('events');
  for (const settle of [() => undefined, () => indexAll(stack)]) {
    await settle();
    expect(await panelFrom('index', 'summary', during(2011))).toMatchObject({
      views: 110_003,
      sessions: 110_001,
      users: 110_001,
    });
    expect((await panelFrom('index', 'articles', during(2011))).list).toMatchObject([
      { url: '/a', views: 110_002, sessions: 110_000 },
      { url: '/new', views: 1, sessions: 1 },
    ]);
    expect(
      await panelFrom('index', 'summary', during(2011, { filters: { device: ['tablet'] } })),
    ).toMatchObject({ sessions: 1 });
  }
}, 240_000);

test('a flipped bit among a dictionary’s hashes does not make a known session a new one', async () => {
  await importAll(views('2016-01-05', 110_000, 'hashed'));
  await indexAll(stack);
  const files = await stack.sql(
    "SELECT id FROM dictionary_files WHERE dictionary = 'session' AND valueCount >= 110000 AND retiredAt IS NULL",
  );
  for (const { id } of files)
    flipBitIn(`index/dictionaries/${id}.blocks`, ({ hashes }) => hashes.map(({ hash }) => hash));
  await service.send([view('2016-09-01', 'hashed-7')]);
  await stack.drained('events');
  const expected = { views: 110_001, sessions: 110_000 };
  expect(await service.panel('summary', during(2016))).toMatchObject(expected);

  await untilMadeAgain('dictionary_files', files[0].id);
  expect(await panelFrom('index', 'summary', during(2016))).toMatchObject(expected);
}, 240_000);

test('a flipped bit in an index file’s amounts is noticed, and that file is made again', async () => {
  await service.send(
    ['5000', '800', '60'].map((value) => view('2017-01-05', 'buyer', { type: 'conversion', value })),
  );
  await indexAll(stack);
  const [{ id, storageKey }] = await stack.sql(
    'SELECT i.id, i.storageKey FROM index_files i JOIN event_files f ON f.id = i.fileId WHERE f.firstAt = ? AND i.retiredAt IS NULL',
    [Date.parse('2017-01-05T12:00:00Z')],
  );
  expect((await panelFrom('index', 'summary', during(2017))).revenue).toBe('5860');

  flipBitIn(storageKey, ({ amounts }) => [amounts[0].middle]);
  expect((await service.panel('summary', during(2017))).revenue).toBe('5860');
  await untilMadeAgain('index_files', id);
  expect((await panelFrom('index', 'summary', during(2017))).revenue).toBe('5860');
}, 120_000);

test('counts follow a revert and an erasure, and the dictionaries forget the erased', async () => {
  await service.send([
    ...views('2012-01-05', 50, 'kept'),
    view('2012-01-06', 'leaver'),
    view('2012-01-06', 'kept-1'),
  ]);
  const mistake = await importAll([...views('2012-02-01', 20, 'mistaken'), view('2012-02-01', 'kept-2')]);
  await indexAll(stack);
  const summary = () => panelFrom('index', 'summary', during(2012));
  expect(await summary()).toMatchObject({ views: 73, sessions: 71, users: 71 });

  await service.revert(mistake);
  expect(await summary()).toMatchObject({ views: 52, sessions: 51, users: 51 });

  expect(await placesHolding(stack, 'leaver')).toContainEqual(expect.stringMatching(/^file:index/));
  const version = await service.read('/v1/analytics/version');
  await erase('user-of-leaver');
  expect(await summary()).toMatchObject({ views: 52, sessions: 50, users: 50 });
  expect(await placesHolding(stack, 'leaver')).toEqual([]);
  expect((await service.post('/v1/analytics/summary', during(2012, version)).expect(410)).body.code).toBe(
    'version_gone',
  );

  await service.send([view('2012-03-01', 'newcomer'), view('2012-03-01', 'kept-3')]);
  await indexAll(stack);
  expect(await summary()).toMatchObject({ views: 54, sessions: 51, users: 51 });
}, 240_000);

test('sums of money stay exact in the index, past 64 bits', async () => {
  await service.send([
    ...times(12, () => view('2013-01-05', 'rich', { type: 'conversion', value: '999999999999.999999' })),
    view('2013-01-05', 'rich', { type: 'refund', value: '0.000001' }),
  ]);
  await indexAll(stack);
  expect(await panelFrom('index', 'summary', during(2013))).toMatchObject({
    revenue: '11999999999999.999987',
    refunds: '0.000001',
  });
}, 120_000);

test('an index that is damaged or deleted gives no wrong answer, and is made again', async () => {
  await service.send([...views('2014-01-05', 30, 'again'), view('2014-06-05', 'again-1')]);
  await indexAll(stack);
  const expected = { views: 31, sessions: 30, users: 30 };
  for (const key of await stack.files('index/events/')) truncateSync(join(stack.filesFolder, key), 40);
  expect(await panelFrom('files', 'summary', during(2014))).toMatchObject(expected);

  rmSync(join(stack.filesFolder, 'index'), { recursive: true });
  expect(await panelFrom('files', 'summary', during(2014))).toMatchObject(expected);
  await stack.setClock(stack.now() + 3_600_000);
  await until(async () => {
    await stack.setClock(stack.now() + 5000);
    return (await stack.files('index/events/')).length > 0;
  });
  await indexAll(stack);
  expect(await panelFrom('index', 'summary', during(2014))).toMatchObject(expected);
}, 240_000);

describe('while DuckDB makes no progress', () => {
  const ask = (api) => api.post('/v1/analytics/summary', during(2001));
  const answered = () => service.metric('panels_total');
  async function freeze() {
    await ask(service).expect(200);
    const pid = service.child.engines().query;
    process.kill(pid, 'SIGSTOP');
    await until(() => readFileSync(`/proc/${pid}/stat`, 'utf8').includes(') T '));
    return () => process.kill(pid, 'SIGCONT');
  }
  /** One more than a user may have under way, so that a refusal says that the others are all waiting. */
  async function flood(api) {
    const requests = times(67, () => ask(api));
    const answers = requests.map((request) => request.catch(() => undefined));
    expect((await Promise.race(answers)).body.code).toBe('overloaded');
    return { requests, answers };
  }

  test('a user who fills the queue waits behind their own panels, and another does not', async () => {
    const [greedy, other] = [await service.as('greedy', 'report'), await service.as('other', 'report')];
    const thaw = await freeze();
    const { answers } = await flood(greedy);
    let before = 0;
    for (const answer of answers) void answer.then(() => before++);
    const patient = ask(other).then(({ status }) => ({ status, before }));
    await service.read('/v1/analytics/version');
    thaw();
    expect((await patient).status).toBe(200);
    expect((await patient).before).toBeLessThan(33);
    await Promise.all(answers);
  });

  test('the panels of callers who have gone are dropped', async () => {
    const leaver = await service.as('impatient', 'report');
    const thaw = await freeze();
    const before = await answered();
    const closed = () => service.metric('http_request_seconds_count{route="POST /v1/analytics/summary"');
    const closedBefore = await closed();
    for (const request of (await flood(leaver)).requests) request.abort();
    await until(closed, (count) => count === closedBefore + 67);
    thaw();
    await ask(leaver).expect(200);
    expect(await answered()).toBe(before + 1);
  });
});

test('a damaged index does not hold up an erasure', async () => {
  await service.send([...views('2015-01-05', 30, 'bystander'), view('2015-02-05', 'hurried')]);
  await indexAll(stack);
  for (const key of await stack.files('index/')) truncateSync(join(stack.filesFolder, key), 3);
  await service.restart();
  await erase('user-of-hurried');

  await indexAll(stack);
  expect(await panelFrom('index', 'summary', during(2015))).toMatchObject({ views: 31, users: 30 });
  expect(await placesHolding(stack, 'hurried')).toEqual([]);
}, 240_000);

test('a comparison of a period under way ends within a quarter hour, though the index knows only those', async () => {
  const moments = ['07:59:59.999', '08:00:00', '08:07:29.999', '08:07:30', '08:14:00', '20:00:00'];
  await importAll(
    ['1998', '1999'].flatMap((year) => [
      // Enough for the index to be worth its dictionaries, which the other tests fill.
      ...views(`${year}-03-01`, 10_000, 'earlier'),
      ...moments.map((time) => view(year, time, { at: `${year}-03-10T${time}Z` })),
      // One session on both sides of the last quarter hour's start.
      view(year, moments[0], { at: `${year}-03-10T08:01:00Z` }),
    ]),
  );
  await indexAll(stack);
  const { version } = await service.read('/v1/analytics/version');
  const params = {
    period: { name: 'thisMonth' },
    compare: 'lastYear',
    version,
    asOf: '1999-03-10T08:07:30Z',
  };
  const fromFiles = () => service.metric('panels_total{source="files"}');
  const before = await fromFiles();
  const figures = { views: 10_004, sessions: 10_003 };
  expect(await service.panel('summary', params)).toMatchObject({ ...figures, comparison: figures });
  const series = await service.panel('timeseries', { ...params, interval: 'day' });
  for (const { list } of [series, series.comparison])
    expect(list[9]).toMatchObject({ views: 4, sessions: 3, partial: true });
  expect(await fromFiles()).toBe(before);
});
