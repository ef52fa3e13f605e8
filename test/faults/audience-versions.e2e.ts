import { until } from '../support/eventually.ts';
import { Random, times } from '../support/random.ts';
import { believeClock } from '../support/retention.ts';
import { useStack } from '../support/stack.ts';

const DAY_MS = 86_400_000;
const stack = useStack({ s3: true });
let service;
beforeAll(async () => {
  service = await stack.serve();
});

async function members(id, version) {
  const { text } = await service.get(`/v1/campaigns/${id}/audience?version=${version}`).expect(200);
  return text.trim().split('\r\n').slice(1);
}

test('a small change to a long list stores only itself', async () => {
  const user = (number) => `${'member-'.repeat(16)}${number}`;
  await service.campaign('long', { targeted: true });
  await service.importList('long', times(3000, user));
  const added = await service.importList('long', [user(1500), user(3000)], 'mode=add');
  expect(added).toMatchObject({ added: 1, users: 3001 });
  const files = await stack.files(`audiences/${added.id}/`);
  expect(await Promise.all(files.map((key) => stack.readFile(key)))).toEqual([
    expect.stringMatching(`^#[0-9a-f]{8}1\t0\t${user(3000)}\n$`),
  ]);
  expect(await service.importList('long', [user(7)], 'mode=remove')).toMatchObject({
    removed: 1,
    users: 3000,
  });
});

test('through imports, reverts and merges, every version is that of a plain model, for 90 days', async () => {
  const random = new Random(12);
  const users = times(12, (number) => `u${number + 10}`);
  const [versions, made] = [[[]], []];
  await service.campaign('model', { targeted: true });
  for (let step = 0; step < 18; step++) {
    const before = versions.at(-1);
    if (step % 6 === 5) {
      // The second takes the first back.
      const undone = { 5: 2, 11: 5, 17: 13 }[step];
      await service.ended(made.at(-1));
      made.push((await service.post(`/v1/imports/${made[undone].id}/revert`).expect(202)).body);
      versions.push(versions[undone]);
      continue;
    }
    const [mode, listed] = [
      random.pick(['replace', 'add', 'remove']),
      users.filter(() => random.chance(0.4)),
    ];
    made.push(await service.startList('model', listed, `mode=${mode}&allowShrink=true`));
    const staysOn = (id) => mode !== 'replace' && before.includes(id);
    versions.push(users.filter((id) => (listed.includes(id) ? mode !== 'remove' : staysOn(id))));
  }
  expect(await service.ended(made.at(-1))).toMatchObject({ status: 'done', users: versions.at(-1).length });
  expect((await stack.files('audiences/')).filter((key) => key.endsWith('snapshot.tsv'))).toHaveLength(2);

  await service.stop();
  await stack.setClock(stack.now() + 89 * DAY_MS);
  await believeClock(stack);
  await service.start();
  const rowsOfUsers = async () => {
    const read = (id) =>
      stack.dynamo.query({
        TableName: stack.name('targeting'),
        KeyConditionExpression: 'u = :u',
        ExpressionAttributeValues: { ':u': { S: id } },
      });
    return (await Promise.all(users.map(read))).map(({ Count }) => Count);
  };
  await until(rowsOfUsers, (counts) => counts.every((count) => count <= 1));
  expect(await Promise.all(versions.map((_, version) => members('model', version)))).toEqual(versions);
  await service.ended((await service.post(`/v1/imports/${made[1].id}/revert`).expect(202)).body);
  const feeds = await Promise.all(users.map((id) => service.feed(id)));
  expect(users.filter((_, index) => feeds[index].includes('model'))).toEqual(versions[1]);

  await stack.setClock(stack.now() + 2 * DAY_MS);
  await service.post(`/v1/imports/${made[0].id}/revert`).expect(409, /over 90 days old.*version=0/);
});
