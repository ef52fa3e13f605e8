import { until } from '../support/eventually.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack();

test('a day later, superseded rows and those of archived campaigns are swept', async () => {
  const service = await stack.serve();
  const rowsOf = async (campaignId) => {
    const { Items } = await stack.dynamo.scan({ TableName: stack.name('targeting') });
    return Items.filter(({ c }) => c.S.startsWith(`${campaignId}#`))
      .map(({ u, c, m }) => `${u.S} ${c.S} ${m.BOOL}`)
      .sort();
  };
  for (const id of ['swept', 'archived']) await service.campaign(id, { targeted: true });
  const archivedImport = await service.startList('archived', ['a', 'b']);
  for (const list of [
    ['a', 'b', 'c'],
    ['a', 'd'],
    ['a', 'b', 'd'],
  ])
    await service.importList('swept', list);
  await service.ended(archivedImport);
  await service.delete('/v1/campaigns/archived').expect(204);
  expect(await rowsOf('archived')).toHaveLength(2);
  expect(await rowsOf('swept')).toHaveLength(7);

  await service.stop();
  await stack.setClock(stack.now() + 25 * 3_600_000);
  await service.start();
  await until(
    () => rowsOf('archived'),
    (rows) => rows.length === 0,
  );
  await service.get('/v1/campaigns/archived/audience').expect(409, /no longer kept/);
  expect(
    await until(
      () => rowsOf('swept'),
      (rows) => rows.length === 4,
    ),
  ).toEqual(['a swept#1 true', 'b swept#3 true', 'c swept#2 false', 'd swept#2 true']);
  expect(await service.importList('swept', ['c'], 'mode=add')).toMatchObject({ users: 4, added: 1 });
});
