// Database: sqlite
import { DATES, analyticsScenario } from '../support/analytics-scenario.ts';
import { indexAll } from '../support/event-index.ts';
import { until } from '../support/eventually.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack();
const { model, sendBatch, sendTrade, compareEveryPanel } = analyticsScenario(stack, 11);
let service;
beforeAll(async () => {
  [service] = await Promise.all([stack.serve(), stack.serve({ role: 'worker' })]);
});

const direct = (panel, params) => service.panel(panel, params);
const liveFiles = () => stack.sql('SELECT day, events FROM event_files WHERE retiredIn IS NULL');

/** A period with few events or none is read from its files all the same. */
async function compareFromIndex(rounds) {
  const answered = () => service.metric('panels_total{source="index"}');
  const before = await answered();
  await compareEveryPanel(rounds, direct);
  expect((await answered()) - before).toBeGreaterThan(rounds * 3);
}

test('every panel equals the model, with repeats, reversals and late arrivals on two workers, from files and from their index', async () => {
  await sendTrade(service);
  for (let batch = 0; batch < 30; batch++) await sendBatch(service);
  await compareEveryPanel(8, direct);

  await stack.setClock(stack.now() + 11 * 60_000);
  await until(liveFiles, (files) => new Set(files.map(({ day }) => day)).size === files.length);
  expect((await liveFiles()).length).toBeGreaterThanOrEqual(DATES.length);
  await indexAll(stack);
  await compareFromIndex(14);

  // Late events are indexed by the panel that meets them, and then for good beside the others.
  for (let batch = 0; batch < 2; batch++) await sendBatch(service);
  await compareFromIndex(8);
  for (let batch = 0; batch < 4; batch++) await sendBatch(service);
  await indexAll(stack);
  await compareFromIndex(8);
  expect((await liveFiles()).reduce((sum, { events }) => sum + Number(events), 0)).toBe(model.size);
}, 240_000);
