// Orders and refunds that were stored when an id was told apart by its campaign, and not by its user or value.
import { eventually, until } from '../../../support/eventually.ts';

const DAY_MS = 86_400_000;
let day;

const order = (id, userId, value, campaignId, type = 'conversion') => ({
  id,
  at: `${day}T10:00:00Z`,
  type,
  userId,
  value,
  campaignId,
  category: 'orders',
});
const refund = (value) => order('kept', 'orderer', value, undefined, 'refund');
const activityOf = (api) => api.readAll('/v1/users/orderer/activity', 100);

function expectSummary(api, figures) {
  return eventually(async () =>
    expect(await api.panel('summary', { filters: { category: ['orders'] } })).toMatchObject(figures),
  );
}

export async function fill(deployment) {
  const { main } = deployment;
  day = new Date(deployment.now() - 12 * DAY_MS).toISOString().slice(0, 10);
  await main.send([order('kept', 'orderer', '100', 'first-ad'), refund('15')]);
  await until(
    () => activityOf(main),
    (items) => items.length === 2,
  );
}

export async function enqueue({ main }) {
  await main.send([refund('15')]);
}

export function check({ main }) {
  test('stored orders and refunds are told from new ones by their user and value', async () => {
    await main.send([
      order('kept', 'orderer', '100', 'second-ad'),
      order('kept', 'neighbour', '1000'),
      refund('15'),
      refund('35'),
    ]);
    await expectSummary(main, { conversions: 2, refunds: '50', revenue: '1050' });
    await eventually(async () =>
      expect((await activityOf(main)).map(({ value }) => value).sort()).toEqual(['100', '15', '35']),
    );
    const file = `id,at,type,userId,value,campaignId\nkept,${day}T10:00:00Z,conversion,orderer,100,third-ad`;
    expect(await main.importEvents(file)).toMatchObject({ status: 'done', added: 0 });
  });
}
