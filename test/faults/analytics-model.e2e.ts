import { DATES, analyticsScenario } from '../support/analytics-scenario.ts';
import { until } from '../support/eventually.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack();
const { model, sendBatch, compareEveryPanel } = analyticsScenario(stack, 11);
let service;
beforeAll(async () => {
  [service] = await Promise.all([stack.serve(), stack.serve({ role: 'worker' })]);
});

const direct = (panel, params) => service.panel(panel, params);
const liveFiles = () => stack.sql('SELECT day, events FROM event_files WHERE retiredIn IS NULL');

test('every panel equals the model, with repeats and late arrivals on two workers, before and after compaction', async () => {
  for (let batch = 0; batch < 30; batch++) await sendBatch(service);
  await compareEveryPanel(8, direct);

  await stack.setClock(stack.now() + 11 * 60_000);
  await until(liveFiles, (files) => new Set(files.map(({ day }) => day)).size === files.length);
  expect((await liveFiles()).length).toBeGreaterThanOrEqual(DATES.length);
  await compareEveryPanel(14, direct);

  // Late events then lie beside the compacted ones.
  for (let batch = 0; batch < 6; batch++) await sendBatch(service);
  await compareEveryPanel(8, direct);
  expect((await liveFiles()).reduce((sum, { events }) => sum + Number(events), 0)).toBe(model.size);
}, 240_000);
