import { until } from '../support/eventually.ts';
import { times } from '../support/random.ts';
import { believeClock } from '../support/retention.ts';
import { QUICK_UPKEEP, useStack } from '../support/stack.ts';
import { placesHolding } from '../support/stored-text.ts';

const stack = useStack({ faults: true, s3: true, env: QUICK_UPKEEP });
let api, worker;
beforeAll(async () => {
  [api, worker] = await Promise.all([stack.serve({ role: 'api' }), stack.serve({ role: 'worker' })]);
});

const USERS = times(300, (number) => `${'member-'.repeat(4)}${100 + number}`);
const put = (key, Body) => stack.s3.putObject({ Bucket: 'endcap', Key: `data/${key}`, Body });
const remove = (key) => stack.s3.deleteObject({ Bucket: 'endcap', Key: `data/${key}` });
const alerted = () => worker.metric('damaged_files{folder="audiences"}');
const listed = async () => (await api.read('/v1/damaged-files')).items;
const abandon = async (key) =>
  (await api.post('/v1/damaged-files/abandon', { keys: [key] }).expect(200)).body.abandoned;
const erase = async (userId) => (await api.delete(`/v1/users/${userId}`).expect(202)).body;
const download = (id, query = '') => api.get(`/v1/campaigns/${id}/audience${query}`);
const isInTable = async (id) => (await placesHolding(stack, id)).includes('dynamodb:targeting');
const rebuilt = () =>
  until(
    () => stack.sql("SELECT id FROM jobs WHERE kind = 'audience-clearings' AND finishedAt IS NULL"),
    (jobs) => jobs.length === 0,
  );
const erasure = ({ id }) => api.read(`/v1/erasures/${id}`);

async function storedList(id, userIds) {
  await api.campaign(id, { targeted: true });
  const [key] = await stack.files(`audiences/${(await api.importList(id, userIds)).id}/`);
  return { key, whole: await stack.readBytes(key) };
}

/** Eight versions are merged into one file, so that only the list's past needs the first file, which it answers. */
async function mergedList(id, firstUserId) {
  const first = await storedList(id, [firstUserId]);
  for (const number of times(7, Number)) await api.importList(id, [`${id}-${number}`]);
  return first;
}

test('a list whose file is changed or cut fails clearly and raises the alert, until the file is put back', async () => {
  const { key, whole } = await storedList('damaged', USERS);
  const digit = whole.indexOf('member-250') + 9;
  const endOfLine = whole.indexOf('\n', digit) + 1;
  for (const damaged of [
    whole.with(digit, whole[digit] ^ 2),
    whole.subarray(0, endOfLine),
    Buffer.alloc(0),
  ]) {
    await put(key, damaged);
    const { body } = await api.get('/v1/campaigns/damaged/audience').expect(500);
    expect(body).toMatchObject({ code: 'damaged_file', detail: expect.stringContaining(key) });
    expect(await api.importList('damaged', USERS)).toMatchObject({
      status: 'failed',
      users: USERS.length,
      errors: [{ message: expect.stringContaining(key) }],
    });
  }
  expect(await api.feed(USERS[150])).toEqual(['damaged']);
  expect(await listed()).toMatchObject([{ key, campaignId: 'damaged', segmentId: null }]);
  await until(alerted);

  await put(key, whole);
  expect(await api.members('damaged')).toEqual(USERS);
  expect(await abandon(key)).toEqual([]);
  await until(async () => (await listed()).length + (await alerted()) === 0);
});

test('an erasure clears the other lists, and ends once a damaged file is put back', async () => {
  const { key, whole } = await storedList('cut', ['gone-1', 'stays']);
  await storedList('intact', ['gone-1', 'stays']);
  await put(key, whole.subarray(0, -2));
  const { body } = await api.delete('/v1/users/gone-1').expect(202);
  await until(async () => (await api.members('intact')).length === 1);
  expect((await erasure(body)).status).not.toBe('done');

  await put(key, whole);
  await api.untilErased(body, 45_000);
  expect(await placesHolding(stack, 'gone-1')).toEqual([]);
  expect(await api.members('cut')).toEqual(['stays']);
  await until(listed, (files) => files.length === 0);
});

test('a lost file holds up no later erasure, and giving it up keeps the list without its earlier versions', async () => {
  const { key } = await storedList('lost', ['gone-3', 'left-3', 'stays-3']);
  await api.importList('lost', ['gone-3', 'gone-4', 'stays-3']);
  await storedList('other', ['gone-4', 'stays-3']);
  await remove(key);
  const first = await erase('gone-3');
  await until(listed, (files) => files.length === 1);
  const second = await erase('gone-4');
  await until(async () => (await api.members('other')).length === 1);
  expect([(await erasure(first)).status, (await erasure(second)).status]).toEqual(['running', 'running']);

  expect([await abandon(key), await abandon(key), await listed()]).toEqual([[key], [], []]);
  for (const started of [first, second]) await api.untilErased(started, 45_000);
  for (const userId of ['gone-3', 'gone-4']) expect(await placesHolding(stack, userId)).toEqual([]);
  expect(await api.members('lost')).toEqual(['stays-3']);
  await download('lost', '?version=1').expect(404, /damaged file/);
  expect(await api.importList('lost', ['new-3'])).toMatchObject({ added: 1, removed: 1, users: 1 });
  expect([await api.feed('new-3'), await api.feed('stays-3'), await api.feed('left-3')]).toEqual([
    ['lost'],
    ['other'],
    [],
  ]);
  expect(await listed()).toEqual([]);
});

test('an erasure ends beside a damaged file that cannot hold its user, while another waits for it', async () => {
  const { key, whole } = await mergedList('past', 'gone-5');
  await remove(key);
  const held = await erase('gone-5');
  await until(listed, (files) => files.length === 1);
  const free = await erase('stranger');
  await api.untilErased(free, 45_000);
  expect((await erasure(held)).status).toBe('running');

  await put(key, whole);
  await api.untilErased(held, 45_000);
  expect(await placesHolding(stack, 'gone-5')).toEqual([]);
  await until(listed, (files) => files.length === 0);
});

test('an import whose file is lost half way fails once that is given up, and none of its rows ever counts', async () => {
  await storedList('half', ['before']);
  const earlier = await stack.files('audiences/');
  const many = times(3000, (number) => `half-way-through-${10_000 + number}`);
  let key;
  // Only the first read of the new file is answered, so one chunk is written.
  stack.proxies.s3.rule = ({ operation }) => {
    const [, read] = /^GET .*(audiences\/.*tsv)/.exec(operation) ?? [];
    if (read === undefined || earlier.includes(read)) return undefined;
    if (key !== undefined) return 'lose-request';
    key = read;
    return undefined;
  };
  const started = await api.startList('half', ['before', ...many]);
  await until(() => isInTable('half-way-through'));
  await remove(key);
  stack.proxies.s3.heal();
  await until(listed, (files) => files.length === 1);

  await abandon(key);
  expect(await api.ended(started)).toMatchObject({ status: 'failed', users: 1 });
  expect(await api.importList('half', ['before', 'after'])).toMatchObject({ added: 1, users: 2 });
  expect([await isInTable('half-way-through'), await api.feed('before')]).toEqual([false, ['half']]);
});

test('a segment whose file is given up keeps its users, and takes changes again', async () => {
  const { id } = await api.segment('opted-out', ['out-1', 'out-2']);
  const [key] = await stack.files(`audiences/${id}/`);
  await remove(key);
  await api.get('/v1/segments/opted-out/members').expect(500);
  expect(await listed()).toMatchObject([{ key, campaignId: null, segmentId: 'opted-out' }]);
  await abandon(key);
  const removal = await api.importList('@opted-out', ['out-1'], 'mode=remove');
  expect([removal.removed, await api.members('@opted-out')]).toEqual([1, ['out-2']]);
  await api.post(`/v1/imports/${id}/revert`).expect(409, /given up/);
  await api.revert(removal);
  expect(await api.members('@opted-out')).toEqual(['out-1', 'out-2']);
});

test('the list of an ended campaign, whose rows are cleared, is empty if its newest version needed the file', async () => {
  const { key } = await storedList('ended', ['cleared-1', 'cleared-2']);
  const unneeded = await mergedList('revived', 'cleared-3');
  const endAt = new Date(stack.now() + 1000).toISOString();
  for (const id of ['ended', 'revived']) await api.patch(`/v1/campaigns/${id}`, { endAt }).expect(200);
  const kept = await storedList('archived', ['swept-1']);
  await remove(kept.key);
  await download('archived').expect(500);
  await abandon(kept.key);
  await rebuilt();
  expect(await isInTable('swept-1')).toBe(true);
  await api.delete('/v1/campaigns/archived').expect(204);
  await stack.setClock(stack.now() + 2 * 86_400_000);
  await believeClock(stack);
  // A running worker looks at its hourly tasks only once a minute.
  await worker.restart();
  for (const userId of ['cleared-2', 'revived-6']) await until(async () => !(await isInTable(userId)));
  // The rows of a list that was rebuilt are swept like any others.
  await until(async () => !(await isInTable('swept-1')));

  await remove(key);
  await download('ended').expect(500);
  await abandon(key);
  await rebuilt();
  expect(await api.members('ended')).toEqual([]);
  expect(await api.importList('ended', ['cleared-1'])).toMatchObject({ added: 1, removed: 0, users: 1 });

  await remove(unneeded.key);
  await download('revived', '?version=1').expect(500);
  await abandon(unneeded.key);
  await rebuilt();
  await api.patch('/v1/campaigns/revived', { endAt: null }).expect(200);
  await until(async () => (await api.feed('revived-6')).includes('revived'));
});

test('the upload of a worker that stalled lands after an erasure, and brings nobody back', async () => {
  let held;
  stack.proxies.s3.rule = (call) =>
    /^PUT .*changes/.test(call.operation) && (held = call) ? 'hang' : undefined;
  await api.campaign('stalled', { targeted: true });
  const started = await api.startList('stalled', ['gone-2', 'stays']);
  await until(() => held);
  stack.proxies.s3.heal();
  await worker.restart('SIGKILL');
  await api.ended(started);
  const { body } = await api.delete('/v1/users/gone-2').expect(202);
  await api.untilErased(body, 45_000);

  expect((await held.forward()).status).toBe(200);
  expect(await api.members('stalled')).toEqual(['stays']);
  await until(async () => (await placesHolding(stack, 'gone-2')).length === 0);
});

test('a file without checksums is read until the upgrade has rewritten it, and refused from then on', async () => {
  const members = USERS.map((id) => `old-${id}`);
  const key = (await storedList('old', members)).key.replace(/\w+-changes/, 'changes');
  await Promise.all([api.stop(), worker.stop()]);
  const bare = members.map((id) => `1\t0\t${id}\n`).join('');
  await put(key, bare);
  await put(key.replace('changes', 'members'), bare);
  await stack.sql("UPDATE audience_versions SET filePrefix = '' WHERE campaignId = 'old'");
  await stack.sql("INSERT INTO pending_upgrades (name) VALUES ('list-checksums')");
  await api.start();
  expect(await api.members('old')).toEqual(members);

  await worker.start();
  await until(async () => (await api.metric('upgrades_pending')) === 0);
  expect(await stack.files(key.replace('changes', 'members'))).toEqual([]);
  expect(await api.members('old')).toEqual(members);
  const rewritten = await stack.readBytes(key);
  await put(key, bare);
  await api.get('/v1/campaigns/old/audience').expect(500, /damaged_file/);
  await put(key, rewritten);
  await until(listed, (files) => files.length === 0);
});
