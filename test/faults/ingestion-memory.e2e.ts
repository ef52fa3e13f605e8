// Database: sqlite
import { viewsIn } from '../support/events.ts';
import { until } from '../support/eventually.ts';
import { times } from '../support/random.ts';
import { Stack } from '../support/stack.ts';

// Each test leaves much to compact, which would hold up the next, so each has stores of its own.
let stack, service;
beforeEach(async () => {
  stack = await new Stack().start();
  service = await stack.serve({ env: { ENDCAP_ANALYTICS_MEMORY_MB: '1024' } });
});
afterEach(() => stack.stop());

const dayAfter = (year, days) => new Date(Date.UTC(year, 0, 1 + days)).toISOString();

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
    () => stack.sql('SELECT day FROM event_days WHERE day = ?', [day]),
    (days) => days.length === 0,
    120_000,
  );
  expect(await viewsIn(service, date)).toBe(24_000);
}, 240_000);

test('events and a history that are spread over years fit in little memory', async () => {
  await service.send(times(1000, (day) => ({ id: `live-${day}`, type: 'view', at: dayAfter(2000, day) })));
  const rows = times(10_000, (number) => `${dayAfter(2010, number % 800)},view`);
  expect(await service.importEvents(['at,type', ...rows].join('\n'))).toMatchObject({
    status: 'done',
    added: 10_000,
  });
  await until(
    () => viewsIn(service, '2000-01-01', '2003-01-01'),
    (views) => views === 1000,
  );
});
