import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { openFileStore } from '../../libs/storage/index.js';
import { openRemoteEngine } from '../../src/analytics/engines/remote/open-remote-engine.js';
import { scratchFolder } from '../support/processes.ts';
import { times } from '../support/random.ts';
import { AWKWARD_VALUES, ask, fileOn, parquetOf, storeAwkwardViews, storeFile } from './event-files.ts';
import { TRINO_URL, trino } from './trino.ts';

const DAY_MS = 86_400_000;
const folder = scratchFolder();
afterAll(() => rmSync(folder, { recursive: true }));

function deployment(name) {
  const store = openFileStore(pathToFileURL(join(folder, name)).href);
  return { store, engine: openRemoteEngine(TRINO_URL.replace(/\w+$/, name.replace(/\W/g, '')), store) };
}

const oneView = () => parquetOf(`SELECT ${DAY_MS}::BIGINT AS at_ms, 'view' AS type, 's' AS session_id`);

test('of years of files, only those of the version are opened, while others come and go beside them', async () => {
  const { store, engine } = deployment('years');
  const bytes = await oneView();
  // More than Trino takes in one list, with five on every fifth day.
  const files = times(1010, (number) => fileOn(10_000 + number - (number % 5), 1));
  const pathOf = (file) => store.localPath(file.key);
  for (const file of files) {
    mkdirSync(dirname(pathOf(file)), { recursive: true });
    writeFileSync(pathOf(file), bytes);
  }
  for (const day of new Set(files.map((file) => file.day))) {
    writeFileSync(pathOf(fileOn(day, 1)), bytes);
    writeFileSync(`${pathOf(fileOn(day, 1))}.partial`, 'Half of a file, which cannot be read');
  }
  let passing = [];
  const compaction = setInterval(() => {
    for (const path of passing) rmSync(path);
    passing = times(20, (number) => pathOf(fileOn(files[number * 50].day, 1)));
    for (const path of passing) writeFileSync(path, bytes);
  }, 100);
  try {
    expect(await ask(engine, files, 'summary')).toMatchObject({ views: 1010, sessions: 1 });
  } finally {
    clearInterval(compaction);
  }
});

test('a column that a file lacks is null, and sums pass 64 bits', async () => {
  const { store, engine } = deployment("old é's %41");
  const select = `SELECT ${DAY_MS}::BIGINT AS at_ms, * FROM (VALUES
    ('view', 's1', 'a.example', '/a[1]', NULL), ('view', 's2', 'a.example', '/a[1]', NULL),
    ('view', 's2', NULL, '/100%25', NULL), ('view', 's3', NULL, '/100%25', NULL), ('view', 's3', NULL, '/b?k=%26', NULL),
    ('spend', NULL, NULL, NULL, 9000000000000000001), ('spend', NULL, NULL, NULL, 9000000000000000001))
    AS t(type, session_id, domain, url, micros)`;
  const files = [await storeFile(store, 1, 7, await parquetOf(select))];

  expect(await ask(engine, files, 'articles')).toEqual({
    total: 3,
    list: [
      { domain: null, url: '/100%25', views: 2, sessions: 2 },
      { domain: 'a.example', url: '/a[1]', views: 2, sessions: 2 },
      { domain: null, url: '/b?k=%26', views: 1, sessions: 1 },
    ],
  });
  expect(await ask(engine, files, 'articles', { offset: 3 })).toEqual({ total: 3, list: [] });
  expect(await ask(engine, files, 'summary')).toMatchObject({
    sessions: 3,
    users: 0,
    spend: '18000000000000.000002',
  });
  const filters = [
    ['domain', ['a.example']],
    ['url', ['/a[1]']],
  ];
  expect(await ask(engine, files, 'summary', { filters })).toMatchObject({ views: 2 });
  expect(await ask(engine, files, 'summary', { filters: [['category', ['News']]] })).toMatchObject({
    views: 0,
  });
  expect(await ask(engine, files, 'filters')).toEqual({
    devices: {},
    domains: { 'a.example': 2 },
    categories: {},
  });
});

test('filter values stay values, however long their list', async () => {
  const { store, engine } = deployment('awkward');
  const files = [await storeAwkwardViews(store, 1)];
  const filters = [['category', [...times(5000, (number) => `absent-${number}`), ...AWKWARD_VALUES]]];
  const { list } = await ask(engine, files, 'categories', { filters });
  expect(list.map(({ category }) => category).sort()).toEqual(AWKWARD_VALUES.toSorted());
  expect(await ask(engine, files, 'categories', { filters: [['category', ['absent']]] })).toEqual({
    total: 0,
    list: [],
  });
});

test('the table gains new days, outlives lost ones, and is made again once dropped', async () => {
  const { store, engine } = deployment('upkeep');
  const bytes = await oneView();
  const views = async (files) => (await ask(engine, files, 'summary')).views;
  const [first, second] = [await storeFile(store, 1, 1, bytes), await storeFile(store, 2, 1, bytes)];
  expect(await views([first, second])).toBe(2);

  const third = await storeFile(store, 3, 1, bytes);
  await store.delete([second.key]);
  expect(await views([first, third])).toBe(2);

  const [[table]] = await trino('SHOW TABLES FROM upkeep');
  await trino(`DROP TABLE upkeep.${table}`);
  expect(await views([first, third])).toBe(2);
});

test('a file that the engine does not find is an error, and not a lower figure', async () => {
  const { store, engine } = deployment('lacking');
  const files = [await storeFile(store, 1, 1, await oneView()), fileOn(1, 1)];
  await expect(ask(engine, files, 'summary')).rejects.toThrow('found 1 of 2 events');
});
