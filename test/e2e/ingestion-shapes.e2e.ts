import { until } from '../support/eventually.ts';
import { times } from '../support/random.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack({ faults: true });
let service;
beforeAll(async () => {
  service = await stack.serve({ env: { ENDCAP_ANALYTICS_MEMORY_MB: '1024' } });
});

const viewsIn = async (from, to) => (await service.panel('summary', { period: { from, to } })).views;
const dayAfter = (year, days) => new Date(Date.UTC(year, 0, 1 + days)).toISOString();

test('small requests share messages, and each is answered only once its own is in the queue', async () => {
  const queued = new Set();
  let messages = 0;
  stack.proxies.sqs.rule = ({ operation, text }) => {
    if (operation !== 'SendMessageBatch') return;
    messages++;
    for (const [id] of text.matchAll(/small-\d+/g)) queued.add(id);
  };
  await Promise.all(
    times(300, async (number) => {
      await service.send([{ id: `small-${number}`, type: 'view', at: '2025-01-01T12:00:00Z' }]);
      expect(queued).toContain(`small-${number}`);
    }),
  );
  expect(messages).toBeLessThan(300);
  await until(
    () => viewsIn('2025-01-01', '2025-01-01'),
    (views) => views === 300,
  );
});

test('a day whose URLs are too long to merge in memory still settles, whole', async () => {
  const date = '2025-02-01';
  for (let batch = 0; batch < 6; batch++) {
    const rows = times(
      4000,
      (row) => `${batch}-${row},${date},view,/${String(batch * 4000 + row).padEnd(4000, 'x')}`,
    );
    expect(await service.importEvents(['id,at,type,url', ...rows].join('\n'))).toMatchObject({ added: 4000 });
  }
  await stack.setClock(stack.now() + 11 * 60_000);
  const day = Date.parse(date) / 86_400_000;
  await until(
    () => stack.sql('SELECT day FROM event_days WHERE day = ? AND unsettledAt IS NULL', [day]),
    (days) => days.length === 1,
    120_000,
  );
  expect(await viewsIn(date, date)).toBe(24_000);
}, 240_000);

test('events and a history that are spread over years fit in little memory', async () => {
  await service.send(times(1000, (day) => ({ id: `live-${day}`, type: 'view', at: dayAfter(2000, day) })));
  const rows = times(10_000, (number) => `${dayAfter(2010, number % 800)},view`);
  expect(await service.importEvents(['at,type', ...rows].join('\n'))).toMatchObject({
    status: 'done',
    added: 10_000,
  });
  await until(
    () => viewsIn('2000-01-01', '2003-01-01'),
    (views) => views === 1000,
  );
});
