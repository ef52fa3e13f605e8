import { eventually, until } from '../../../support/eventually.ts';
import { revert } from '../../../support/history.ts';
import { times } from '../../../support/random.ts';

const DAY_MS = 86_400_000;
export const PANELS = ['summary', 'filters', 'articles', 'categories', 'campaigns', 'timeseries'];
/** Days that hold only this area's events.  */
const ROLLED_UP = { period: { from: '2024-05-01', to: '2024-05-02' } };
const WITH_IDS = [
  'id,at,type,userId,campaignId,value',
  'o1,2024-06-01 10:00,conversion,buyer-1,with-ids,12.5',
  'o2,2024-06-02 10:00,conversion,buyer-2,with-ids,0.000001',
].join('\n');
const WITHOUT_IDS = [
  'at,type,userId,campaignId,value',
  '2024-07-01 10:00,conversion,buyer-1,without-ids,3',
  '2024-07-01 10:00,conversion,buyer-1,without-ids,3',
  '2024-07-02 10:00,conversion,buyer-2,without-ids,4',
].join('\n');
/** Its events are alone in their days, and in users' activity. */
const ALONE = (nowMs) =>
  [
    'id,at,type,userId,campaignId,value',
    ...times(
      7,
      (day) => `a${day},${new Date(nowMs - (100 + day) * DAY_MS).toISOString()},conversion,returner,alone,1`,
    ),
  ].join('\n');
/** Merged with the views of their day. */
const MERGED_WITH_IDS = 'id,at,type,campaignId\nm1,2024-05-01 09:00,click,merged-with-ids';
const MERGED_WITHOUT_IDS = `at,type,campaignId\n${'2024-05-02 09:00,click,merged-without-ids\n'.repeat(11)}`;
const NOT_STARTED = 'id,at,type,campaignId,value\nq1,2024-08-01 10:00,conversion,import-queued,9';
const VIEWS = times(40, (number) => ({
  id: `view-${number}`,
  at: `2024-05-0${1 + (number % 2)}T${10 + (number % 7)}:00:00Z`,
  type: 'view',
  userId: `reader-${number % 5}`,
  sessionId: `session-${number % 9}`,
  url: `https://shop.example/${['セール', 'cart', 'help'][number % 3]}`,
  category: ['food', 'toys'][number % 2],
  device: ['smart', 'desktop'][number % 2],
  campaignId: 'browsed',
}));

const before = { panels: {}, imports: {} };
let yesterday;

const summaryOf = (api, id) => api.panel('summary', { filters: { campaignId: [id] } });
const click = (id, campaignId, userId) => ({ id, at: yesterday, type: 'click', campaignId, userId });

function expectSummary(api, id, figures) {
  return eventually(async () => expect(await summaryOf(api, id)).toMatchObject(figures));
}

export async function fill(deployment) {
  const { main } = deployment;
  yesterday = new Date(deployment.now() - DAY_MS).toISOString();
  before.alone = ALONE(deployment.now());
  before.imports.alone = await main.importEvents(before.alone);
  before.imports.mergedWithIds = await main.importEvents(MERGED_WITH_IDS);
  before.imports.mergedWithoutIds = await main.importEvents(MERGED_WITHOUT_IDS);
  await until(
    () => main.readAll('/v1/users/returner/activity', 100),
    (items) => items.length === 7,
  );
  // Two batches, so that each day has files to merge.
  for (const count of [20, 40]) {
    await main.send(VIEWS.slice(0, count));
    await expectSummary(main, 'browsed', { views: count });
  }
  await main.send([click('c1', 'clicked', 'clicker'), click('r1', 'resent')]);
  before.imports.withIds = await main.importEvents(WITH_IDS);
  before.imports.withoutIds = await main.importEvents(WITHOUT_IDS);
  before.activity = await until(
    () => main.readAll('/v1/users/clicker/activity', 100),
    (items) => items.length === 1,
  );
}

export async function interrupt(deployment) {
  const { main } = deployment;
  const firstDay = Date.parse(ROLLED_UP.period.from) / DAY_MS;
  const liveFiles = `SELECT * FROM event_files WHERE retiredIn IS NULL AND day - ${firstDay} IN (0, 1)`;
  await until(
    () => deployment.sql(liveFiles),
    (files) => files.length === 2 && files.every(({ hasRollup }) => hasRollup),
  );
  for (const name of PANELS) before.panels[name] = await main.panel(name, ROLLED_UP);
  before.imports.recent = await main.importEvents('id,at,type,campaignId\nn1,2024-09-01,click,recent');
  // This one stays in a file without a rollup.
  await main.send([click('c2', 'clicked')]);
  await expectSummary(main, 'clicked', { clicks: 2 });
}

export async function enqueue({ main }) {
  await main.send([click('c2', 'clicked'), click('c3', 'clicked', 'clicker')]);
  before.notStarted = (await main.upload('/v1/events/imports', NOT_STARTED).expect(202)).body;
}

/** The first import marks the events of the earlier ones. */
export async function carryOn({ main }) {
  await main.ended(before.notStarted);
  before.isMarkedByNextRelease = true;
}

export function check({ main }) {
  test.each(PANELS)('the panel "%s" is the same from merged files', async (name) => {
    expect(await main.panel(name, ROLLED_UP)).toMatchObject(before.panels[name]);
  });

  test('merged files answer a filter by page', async () => {
    expect(before.panels.summary).toMatchObject({ views: 40, sessions: 9, users: 5 });
    expect(await main.panel('summary', { ...ROLLED_UP, filters: { url: ['/セール'] } })).toMatchObject({
      views: 14,
      sessions: 3,
    });
  });

  test('events in the queue join those in files, and each counts once', async () => {
    await expectSummary(main, 'clicked', { clicks: 3 });
    expect(await main.read('/v1/events/dead-letters')).toMatchObject({ count: 0 });
  });

  test('an event that is sent again after the upgrade counts once', async () => {
    await main.send([click('r1', 'resent'), { ...click('r2', 'resent'), type: 'impression' }]);
    await expectSummary(main, 'resent', { clicks: 1, impressions: 1 });
  });

  test("a user's activity is kept, and goes on", async () => {
    const activity = await until(
      () => main.readAll('/v1/users/clicker/activity', 100),
      (items) => items.length === 2,
    );
    expect(activity).toContainEqual(expect.objectContaining(before.activity[0]));
  });

  test.each([
    ['withIds', WITH_IDS, 'with-ids', { conversions: 2, revenue: '12.500001' }],
    ['withoutIds', WITHOUT_IDS, 'without-ids', { conversions: 3, revenue: '10' }],
  ])('the history %s is there, and importing it again adds nothing', async (name, file, id, figures) => {
    expect(await main.ended(before.imports[name])).toMatchObject(before.imports[name]);
    expect(await summaryOf(main, id)).toMatchObject(figures);
    const [header, ...rows] = file.split('\n');
    for (const again of [file, [header, ...rows.reverse()].join('\n')])
      expect(await main.importEvents(again)).toMatchObject({ status: 'done', added: 0 });
    expect(await summaryOf(main, id)).toMatchObject(figures);
  });

  test('the history without ids is still refused under another time zone', async () => {
    expect(await main.importEvents(WITHOUT_IDS, 'timeZone=Asia/Tokyo')).toMatchObject({ status: 'failed' });
  });

  test('history with ids that is alone in its files is checked against, and is reverted once that is confirmed', async () => {
    const { errors } = await main.importEvents(before.alone.replace(/1$/, '2'));
    expect(errors[0].message).toContain(before.imports.alone.id);
    const instantsIn = (text) => text.match(/\d{4}-\d\d-\d\dT\S+?Z/g).map(Date.parse);
    const asked = await revert(main, before.imports.alone);
    expect(asked).toMatchObject({ status: 'failed', errors: [{ fix: { remedy: 'confirm_revert' } }] });
    const instants = instantsIn(before.alone);
    expect(instantsIn(asked.errors[0].message)).toEqual([Math.min(...instants), Math.max(...instants)]);
    expect(await summaryOf(main, 'alone')).toMatchObject({ conversions: 7 });
    expect(await revert(main, before.imports.alone, 'confirm=true')).toMatchObject({
      status: 'done',
      removed: 7,
    });
    expect(await summaryOf(main, 'alone')).toMatchObject({ conversions: 0 });
    expect(await main.readAll('/v1/users/returner/activity', 100)).toEqual([]);
  });

  test('history with ids that looks like a live batch is reverted only if 0.2.0 had marked it', async () => {
    const isMarked = before.isMarkedByNextRelease;
    if (isMarked) expect(await revert(main, before.imports.recent)).toMatchObject({ status: 'failed' });
    const outcome = isMarked
      ? await revert(main, before.imports.recent, 'confirm=true')
      : await main.post(`/v1/imports/${before.imports.recent.id}/revert`);
    expect(outcome).toMatchObject(isMarked ? { status: 'done', removed: 1 } : { status: 409 });
    expect(await summaryOf(main, 'recent')).toMatchObject({ clicks: isMarked ? 0 : 1 });
    expect(await summaryOf(main, 'clicked')).toMatchObject({ clicks: 3 });
  });

  test('history without ids can be reverted from merged files, and imported afresh', async () => {
    const summary = () => main.panel('summary', ROLLED_UP);
    expect(await revert(main, before.imports.mergedWithoutIds)).toMatchObject({
      status: 'done',
      removed: 11,
    });
    expect(await summary()).toMatchObject({ views: 40, clicks: 1 });
    expect(await main.importEvents(MERGED_WITHOUT_IDS)).toMatchObject({ added: 11 });
    expect(await summary()).toMatchObject(before.panels.summary);
  });

  test('history with ids that was merged with other events says that it cannot be reverted', async () => {
    await main.importEvents('at,type\n', 'dryRun=true');
    const { body } = await main.post(`/v1/imports/${before.imports.mergedWithIds.id}/revert`).expect(409);
    expect(body.detail).toMatch(/can no longer be told apart/);
    expect(await summaryOf(main, 'merged-with-ids')).toMatchObject({ clicks: 1 });
  });

  test('a history import that had not started finishes', async () => {
    expect(await main.ended(before.notStarted)).toMatchObject({ status: 'done', added: 1, errors: [] });
    expect(await summaryOf(main, 'import-queued')).toMatchObject({ revenue: '9' });
  });
}
