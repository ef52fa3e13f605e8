import { until } from '../../../support/eventually.ts';
import { adEvent } from '../../../support/serving.ts';

const USERS = ['erased', 'half-erased', 'erasure-due', 'exported'];
/** Histories with events of the user who is erased, without ids and with them. */
const HISTORIES = [
  {
    date: '2023-06-01',
    heading: 'at,type,userId',
    rows: ['view,erased', 'view,stayer'],
    added: 'click,stayer',
  },
  {
    date: '2023-07-01',
    heading: 'at,type,userId,id',
    rows: ['view,erased,v1', 'view,erased,v2-erased'],
    added: 'click,stayer,c1',
  },
];
const erasures = {};
let beforeErasure;

const historyOf = ({ date, heading }, rows) =>
  [heading, ...rows.map((row) => `${date} 10:00,${row}`)].join('\n');
const erase = async (api, userId) => (await api.delete(`/v1/users/${userId}`).expect(202)).body;
const activityOf = (api, userId) => api.readAll(`/v1/users/${userId}/activity`, 100);
const summary = (api) => api.panel('summary', { filters: { campaignId: ['private'] } });

async function exportOf(api, userId) {
  const { body } = await until(
    () => api.get(`/v1/users/${userId}/export`),
    ({ status }) => status === 200,
  );
  return body;
}

export async function fill(deployment) {
  const { main } = deployment;
  beforeErasure = new Date(deployment.now()).toISOString();
  for (const history of HISTORIES) await main.importEvents(historyOf(history, history.rows));
  await main.campaign('private', { targeted: true });
  await main.importList('private', USERS);
  for (const userId of USERS) {
    await until(
      () => main.post('/v1/campaigns/private/claims', { userId }),
      ({ ok }) => ok,
    );
  }
  await main.send(USERS.map((userId, id) => adEvent(deployment, 'click', 'private', id, { userId })));
  for (const userId of USERS) {
    await until(
      () => activityOf(main, userId),
      (items) => items.length === 2,
    );
  }
}

export async function interrupt(deployment) {
  const { main } = deployment;
  erasures.done = await main.untilErased(await erase(main, 'erased'));
  // This pass gets through some of the stores.
  main.holdCalls(/^BatchWriteItem.*activity.*DeleteRequest.*half-erased/);
  erasures.halfDone = await erase(main, 'half-erased');
  await until(
    () => deployment.sql("SELECT state FROM jobs WHERE kind = 'erasures' AND finishedAt IS NULL"),
    (passes) => JSON.stringify(passes).includes('retired-events'),
  );
}

export async function enqueue(deployment) {
  const { main } = deployment;
  erasures.due = await erase(main, 'erasure-due');
  // With no worker, the request waits until it is abandoned.
  const request = main.get('/v1/users/exported/export');
  request.catch(() => undefined);
  await until(
    () => deployment.sql("SELECT id FROM jobs WHERE kind = 'user-exports'"),
    (jobs) => jobs.length === 1,
  );
  request.abort();
}

export function check(deployment) {
  const { main } = deployment;

  test('erasures that were done, half done or waiting leave nothing of their users', async () => {
    expect(await main.untilErased(erasures.done)).toEqual({ ...erasures.done, kept: [], removed: null });
    for (const erasure of [erasures.halfDone, erasures.due]) await main.untilErased(erasure);
    for (const userId of ['erased', 'half-erased', 'erasure-due']) {
      expect(await exportOf(main, userId)).toEqual({ lists: [], claims: [], events: [] });
      expect(await activityOf(main, userId)).toEqual([]);
    }
    expect(await main.members('private')).toEqual(['exported']);
    expect(await summary(main)).toMatchObject({ clicks: 4, claims: 4, users: 1 });
  }, 240_000);

  test("an erased user's tombstone still keeps them out of an earlier event", async () => {
    await main.send([
      { id: 'late', type: 'click', at: beforeErasure, campaignId: 'private', userId: 'erased' },
    ]);
    const counted = await until(
      () => summary(main),
      ({ clicks }) => clicks === 5,
    );
    expect(counted.users).toBe(1);
  });

  test("a history that is imported again adds none of an erased user's rows, even once their tombstone has gone", async () => {
    await main.untilErased(erasures.due);
    await deployment.sql('CREATE TABLE tombstones_away AS SELECT * FROM tombstones');
    await deployment.sql('DELETE FROM tombstones');
    const imports = [];
    for (const history of HISTORIES)
      imports.push(
        await main.importEvents(historyOf(history, [...history.rows, history.added]), 'overlap=skip'),
      );
    await deployment.sql('INSERT INTO tombstones SELECT * FROM tombstones_away');
    await deployment.sql('DROP TABLE tombstones_away');
    expect(imports).toMatchObject(HISTORIES.map(() => ({ status: 'done', added: 1 })));
  }, 240_000);

  test('an export that was waiting is made', async () => {
    const exported = await exportOf(main, 'exported');
    expect(exported).toMatchObject({
      lists: [{ campaignId: 'private' }],
      claims: [{ campaignId: 'private' }],
    });
    expect(exported.events.map(({ type }) => type).sort()).toEqual(['claim', 'click']);
  });
}
