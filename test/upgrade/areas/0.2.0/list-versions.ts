import { until } from '../../../support/eventually.ts';
import { times } from '../../../support/random.ts';

/** Enough versions for their files to be merged into one. */
const ADDED = times(9, (number) => `added-${number}`);
const MANY_USERS = times(300, (number) => `many-${100 + number}`);
const imports = {};

async function reached(api, id, userIds) {
  const feeds = await Promise.all(userIds.map((userId) => api.feed(userId)));
  return userIds.filter((_, index) => feeds[index].includes(id));
}

async function fillMerged(api) {
  await api.campaign('merged', { targeted: true });
  for (const userId of ADDED) imports.lastAdd = await api.startList('merged', [userId], 'mode=add');
  await api.ended(imports.lastAdd);
}

async function fillSegments(api) {
  await Promise.all([api.segment('gold', ['g1', 'g2']), api.segment('opt-outs', ['g2'])]);
  await api.campaign('segmented', { targeted: true, segments: { include: ['gold'], exclude: ['opt-outs'] } });
  imports.mistake = await api.importList('@gold', ['g1'], 'mode=remove');
  imports.revert = await api.revert(imports.mistake);
}

export async function fill({ main }) {
  await main.campaign('half-written', { targeted: true });
  await Promise.all([fillMerged(main), fillSegments(main), main.importList('half-written', ['a', 'c'])]);
}

export async function interrupt(deployment) {
  const { main } = deployment;
  expect(await deployment.sql('SELECT * FROM audience_versions WHERE snapshotBase IS NOT NULL')).not.toEqual(
    [],
  );
  main.holdCalls(/^BatchWriteItem.*"many-399".*half-written/);
  imports.halfWritten = await main.startList('half-written', ['c', ...MANY_USERS]);
  await until(
    () => deployment.sql(`SELECT * FROM audience_chunks WHERE importId = '${imports.halfWritten.id}'`),
    (chunks) => chunks.some(({ written, done }) => written > 0 && !done),
  );
}

export async function enqueue({ main }) {
  imports.notStarted = await main.startList('@opt-outs', ['g3'], 'mode=add');
}

export function check({ main }) {
  test('every version of a list with a merged file can be read, and the last reverted', async () => {
    for (const version of [1, 8, 9])
      expect(await main.members('merged', `?version=${version}`)).toEqual(ADDED.slice(0, version));
    expect(await main.revert(imports.lastAdd)).toMatchObject({ status: 'done', removed: 1, users: 8 });
    expect(await reached(main, 'merged', ADDED)).toEqual(ADDED.slice(0, 8));
  });

  test('segments include and exclude, and their reverts are on record', async () => {
    expect(await main.members('@gold')).toEqual(['g1', 'g2']);
    expect(await reached(main, 'segmented', ['g1', 'g2', 'nobody'])).toEqual(['g1']);
    expect(await main.ended(imports.mistake)).toMatchObject({ revertedBy: imports.revert.id });
  });

  test('imports that were half written or had not started finish', async () => {
    expect(await main.ended(imports.halfWritten)).toMatchObject({ status: 'done', added: 300, removed: 1 });
    expect(await main.members('half-written')).toEqual(['c', ...MANY_USERS]);
    const users = ['c', 'many-100', 'many-399'];
    expect(await reached(main, 'half-written', ['a', ...users])).toEqual(users);
    expect(await main.ended(imports.notStarted)).toMatchObject({ status: 'done', added: 1, users: 2 });
  });
}
