import { until } from '../../../support/eventually.ts';
import { startRevert } from '../../../support/history.ts';

const DAY_MS = 86_400_000;
const sales = (date, ...values) =>
  ['id,at,type,value', ...values.map((value) => `s${value},${date},conversion,${value}`)].join('\n');
const REFUNDED = 'id,at,type,value\no1,2024-02-01,conversion,50\nr1,2024-02-01,refund,15';
const WITHOUT_IDS = `at,type,value\n${'2024-03-01 10:00,conversion,3\n'.repeat(2)}`;
const imports = {};

const summaryOn = (api, date) => api.panel('summary', { period: { from: date, to: date } });
const activityOf = (api) => api.readAll('/v1/users/returner/activity', 100);

export async function fill(deployment) {
  const { main } = deployment;
  const lastMonth = new Date(deployment.now() - 30 * DAY_MS).toISOString();
  const files = {
    first: sales('2024-01-10', 10, 100),
    sharing: sales('2024-01-10', 100, 1000),
    reverted: sales('2024-01-20', 7),
    refunded: REFUNDED,
    withoutIds: WITHOUT_IDS,
    active: `id,at,type,userId,campaignId\nc1,${lastMonth},click,returner,returned-to`,
  };
  for (const [name, file] of Object.entries(files)) imports[name] = await main.importEvents(file);
  imports.revert = await main.revert(imports.reverted);
  await until(
    () => activityOf(main),
    (items) => items.length === 1,
  );
}

/** The revert gets as far as analytics, and not to the user's activity. */
export async function interrupt({ main }) {
  main.holdCalls(/^BatchWriteItem.*DeleteRequest.*returner/);
  imports.halfReverted = await startRevert(main, imports.active);
  await until(
    () => main.read(`/v1/imports/${imports.halfReverted.id}`),
    ({ removed }) => removed === 1,
  );
}

export async function enqueue({ main }) {
  imports.notStarted = (await main.upload('/v1/events/imports', sales('2024-04-01', 9)).expect(202)).body;
}

export function check({ main }) {
  test('a revert that was half done finishes, and then the import that waited for it', async () => {
    expect(await main.ended(imports.halfReverted)).toMatchObject({ status: 'done', removed: 1 });
    expect(await activityOf(main)).toEqual([]);
    expect(await main.ended(imports.notStarted)).toMatchObject({ status: 'done', added: 1 });
  });

  test('refunds and reverts stand', async () => {
    expect(await summaryOn(main, '2024-02-01')).toMatchObject({ revenue: '35', refunds: '15' });
    expect(await summaryOn(main, '2024-01-20')).toMatchObject({ conversions: 0 });
    expect(await main.ended(imports.reverted)).toMatchObject({ revertedBy: imports.revert.id });
  });

  test('the same files add nothing', async () => {
    for (const file of [REFUNDED, WITHOUT_IDS])
      expect(await main.importEvents(file)).toMatchObject({ status: 'done', added: 0 });
    expect(await summaryOn(main, '2024-03-01')).toMatchObject({ revenue: '6' });
  });

  test('an event that two imports share stays until both are reverted', async () => {
    expect(await main.revert(imports.first)).toMatchObject({ removed: 1 });
    expect(await summaryOn(main, '2024-01-10')).toMatchObject({ revenue: '1100' });
    expect(await main.revert(imports.sharing)).toMatchObject({ removed: 2 });
    expect(await summaryOn(main, '2024-01-10')).toMatchObject({ revenue: '0' });
  });
}
