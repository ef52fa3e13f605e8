import { until } from '../support/eventually.ts';
import { times } from '../support/random.ts';
import { useStack } from '../support/stack.ts';
import { placesHolding } from '../support/stored-text.ts';

const stack = useStack({ faults: true, s3: true });
let api, worker;
beforeAll(async () => {
  [api, worker] = await Promise.all([stack.serve({ role: 'api' }), stack.serve({ role: 'worker' })]);
});

const USERS = times(300, (number) => `${'member-'.repeat(4)}${100 + number}`);
const put = (key, Body) => stack.s3.putObject({ Bucket: 'endcap', Key: `data/${key}`, Body });
const damagedFiles = (instance) => instance.metric('damaged_files{folder="audiences"}');
const erasure = ({ id }) => api.read(`/v1/erasures/${id}`);

async function storedList(id, userIds) {
  await api.campaign(id, { targeted: true });
  const [key] = await stack.files(`audiences/${(await api.importList(id, userIds)).id}/`);
  return { key, whole: await stack.readBytes(key) };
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
  await until(() => damagedFiles(api));
  await until(() => damagedFiles(worker));

  await put(key, whole);
  expect(await api.members('damaged')).toEqual(USERS);
  await until(async () => (await damagedFiles(api)) + (await damagedFiles(worker)) === 0);
});

test('an erasure clears the other lists, and ends once a damaged file is put back', async () => {
  const { key, whole } = await storedList('cut', ['gone-1', 'stays']);
  await storedList('intact', ['gone-1', 'stays']);
  await put(key, whole.subarray(0, -2));
  const { body } = await api.delete('/v1/users/gone-1').expect(202);
  await until(async () => (await api.members('intact')).length === 1);
  expect((await erasure(body)).status).not.toBe('done');

  await put(key, whole);
  await until(async () => (await erasure(body)).status === 'done');
  expect(await placesHolding(stack, 'gone-1')).toEqual([]);
  expect(await api.members('cut')).toEqual(['stays']);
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
  await until(async () => (await erasure(body)).status === 'done');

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
});
