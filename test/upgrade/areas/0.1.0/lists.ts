import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { until } from '../../../support/eventually.ts';
import { times } from '../../../support/random.ts';

const CAMPAIGNS = ['detailed', 'draft', 'archived', 'versioned'];
const MANY_USERS = times(300, (number) => `many-${100 + number}`);
const campaigns = {};
const imports = {};

async function members(api, id, query = '') {
  const { text } = await api.get(`/v1/campaigns/${id}/audience${query}`).expect(200);
  return text.trim().split(/\r?\n/).slice(1).sort();
}

async function reached(api, id, userIds) {
  const feeds = await Promise.all(userIds.map((userId) => api.feed(userId)));
  return userIds.filter((_, index) => feeds[index].includes(id));
}

async function importVersions(api, id, versions) {
  await api.campaign(id, { targeted: true });
  for (const [mode, userIds] of versions)
    expect(await api.importList(id, userIds, `mode=${mode}`)).toMatchObject({ status: 'done' });
}

export async function fill({ main }) {
  await main.campaign('detailed', {
    name: '春のセール',
    timeZone: 'Asia/Tokyo',
    beginAt: '2020-03-01',
    endAt: '2099-03-31',
    priority: 7,
    content: { title: 'Spring', tags: ['a', 'b'] },
  });
  await main.patch('/v1/campaigns/detailed', { priority: 8 }).expect(200);
  await main.campaign('draft', { published: false });
  await main.campaign('archived');
  await main.delete('/v1/campaigns/archived');
  const history = [
    ['replace', ['a', 'b', 'c']],
    ['add', ['d']],
    ['remove', ['a', 'b']],
    ['replace', ['b', 'c', 'e']],
  ];
  await Promise.all([
    importVersions(main, 'versioned', history),
    importVersions(main, 'continued', history.slice(0, 3)),
    importVersions(main, 'reverted', history),
    importVersions(main, 'erased', [
      ['replace', ['a', 'forget-me']],
      ['add', ['b']],
    ]),
    importVersions(main, 'placeholders', [['replace', ['17001.0', 'NULL', 'u1']]]),
    importVersions(main, 'half-written', history.slice(0, 1)),
    importVersions(main, 'not-started', history.slice(0, 1)),
  ]);
  await main.importList('versioned', ['1.23457E+11'], 'mode=add');
  imports.finished = await main.readAll('/v1/campaigns/versioned/audience/imports', 100);
  for (const id of CAMPAIGNS) campaigns[id] = await main.get(`/v1/campaigns/${id}`).expect(200);
}

export async function interrupt(deployment) {
  const { main } = deployment;
  main.holdCalls(/^BatchWriteItem.*"many-399".*half-written/);
  imports.halfWritten = await main.startList('half-written', ['c', ...MANY_USERS]);
  imports.behindIt = await main.startList('half-written', ['z'], 'mode=add');
  await until(
    () => deployment.sql(`SELECT * FROM audience_chunks WHERE importId = '${imports.halfWritten.id}'`),
    (chunks) => chunks.some(({ written, done }) => written > 0 && !done),
  );
}

export async function enqueue({ main }) {
  imports.notStarted = await main.startList('not-started', ['b', 'c', 'd']);
}

export function check(deployment) {
  const { main } = deployment;

  test.each(CAMPAIGNS)('the campaign "%s" keeps its fields and ETag', async (id) => {
    const { body, headers } = await main.get(`/v1/campaigns/${id}`).expect(200);
    expect(body).toMatchObject(campaigns[id].body);
    expect(headers.etag).toBe(campaigns[id].headers.etag);
  });

  test('a campaign has none of the serving rules, until it is given one', async () => {
    const none = {
      weight: 1,
      placements: null,
      hours: null,
      segments: null,
      frequencyCap: null,
      price: null,
    };
    expect(await main.read('/v1/campaigns/detailed')).toMatchObject({ ...none, delivery: 'serving' });
    await main.post('/v1/campaigns/detailed/copies', { id: 'capped-copy', name: 'Copy' }).expect(201);
    const frequencyCap = { impressions: 1, per: 'campaign' };
    await main.patch('/v1/campaigns/capped-copy', { published: true, frequencyCap }).expect(200);
    await main.send([
      { id: 'seen', type: 'impression', at: '2020-06-01T00:00:00Z', campaignId: 'capped-copy', userId: 'b' },
    ]);
    await until(async () => (await main.reasons('b', 'capped-copy')).includes('frequency_capped'));
    expect(await main.feed('b')).toContain('versioned');
  });

  test('only the live campaigns are in the feed', async () => {
    expect((await main.feed('nobody')).filter((id) => CAMPAIGNS.includes(id))).toEqual(['detailed']);
  });

  test('a list is at the last of its versions, and its imports are on record', async () => {
    expect(await members(main, 'versioned')).toEqual(['b', 'c', 'e']);
    expect(await reached(main, 'versioned', ['a', 'b', 'c', 'd', 'e'])).toEqual(['b', 'c', 'e']);
    expect(imports.finished.map(({ status }) => status)).toEqual(['failed', 'done', 'done', 'done', 'done']);
    expect(await main.readAll('/v1/campaigns/versioned/audience/imports', 100)).toMatchObject(
      imports.finished,
    );
  });

  test('a new version is the difference from the stored one', async () => {
    expect(await main.importList('continued', ['a', 'c'])).toMatchObject({ added: 1, removed: 1, users: 2 });
    expect(await reached(main, 'continued', ['a', 'b', 'c', 'd'])).toEqual(['a', 'c']);
  });

  test('each earlier version can be downloaded, and its import reverted', async () => {
    const versions = await Promise.all(
      [1, 2, 3].map((version) => members(main, 'reverted', `?version=${version}`)),
    );
    expect(versions.map((ids) => ids.join(''))).toEqual(['abc', 'abcd', 'cd']);
    const [, removal] = await main.readAll('/v1/campaigns/reverted/audience/imports', 100);
    expect(removal).toMatchObject({ mode: 'remove', sample: [], baseVersion: null, revertedBy: null });
    const { body } = await main.post(`/v1/imports/${removal.id}/revert`).expect(202);
    expect(await main.ended(body)).toMatchObject({ status: 'done', added: 2, removed: 1, users: 4 });
    expect(await reached(main, 'reverted', ['a', 'b', 'c', 'd', 'e'])).toEqual(['a', 'b', 'c', 'd']);
  });

  test('ids that a file can no longer bring stay on their list, and its download imports unchanged', async () => {
    const { text } = await main.get('/v1/campaigns/placeholders/audience').expect(200);
    expect(await main.importList('placeholders', text)).toMatchObject({ users: 3, added: 0, removed: 0 });
  });

  test("a user is erased from the release's files, its whole lists included", async () => {
    const { body } = await main.delete('/v1/users/forget-me').expect(202);
    await main.untilErased(body, 180_000);
    expect(await members(main, 'erased', '?version=1')).toEqual(['a']);
    expect(await main.importList('erased', ['c'], 'mode=add')).toMatchObject({ added: 1, users: 3 });
    const storage = deployment.storeSettings().ENDCAP_STORAGE_URL;
    if (!storage.startsWith('file:')) return;
    const folder = join(fileURLToPath(storage), 'audiences');
    const names = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.tsv'));
    expect(names).not.toContainEqual(expect.stringContaining('members.tsv'));
    expect(names.filter((name) => readFileSync(join(folder, name)).includes('forget-me'))).toEqual([]);
  }, 240_000);

  test('a list that the release stored can be copied', async () => {
    await main.post('/v1/campaigns/versioned/copies', { id: 'versioned-copy', name: 'Copy' }).expect(201);
    await main.ended((await main.readAll('/v1/campaigns/versioned-copy/audience/imports', 1))[0]);
    expect(await members(main, 'versioned-copy')).toEqual(['b', 'c', 'e']);
  });

  test('a half-written import finishes, and then the one that waited for it', async () => {
    expect(await main.ended(imports.halfWritten)).toMatchObject({ status: 'done', added: 300, removed: 2 });
    expect(await main.ended(imports.behindIt)).toMatchObject({ status: 'done', added: 1, users: 302 });
    expect(await members(main, 'half-written')).toEqual(['c', ...MANY_USERS, 'z']);
    const users = ['c', 'many-100', 'many-399', 'z'];
    expect(await reached(main, 'half-written', ['a', 'b', ...users])).toEqual(users);
  });

  test('an import that had not started finishes', async () => {
    expect(await main.ended(imports.notStarted)).toMatchObject({ status: 'done', added: 1, removed: 1 });
    expect(await reached(main, 'not-started', ['a', 'b', 'c', 'd'])).toEqual(['b', 'c', 'd']);
  });
}
