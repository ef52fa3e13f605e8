// The release fills its stores through its API and is killed. This checkout must then show all of it.
//
// Each file in areas/ has campaigns of its own, and exports these. All are given the Deployment.
//   fill       The release runs as usual. All areas fill at once.
//   interrupt  Optional. Eleven minutes later: leaves work half done, for a kill -9 to cut off.
//   enqueue    Optional. The release runs again, without workers: leaves work in queues and the journal.
//   check      Declares the tests, which run after a second kill -9 and the upgrade.
import { untilIndexed } from '../support/event-index.ts';
import * as access from './areas/access.ts';
import * as coupons from './areas/coupons.ts';
import * as events from './areas/events.ts';
import * as lists from './areas/lists.ts';
import * as money from './areas/money.ts';
import * as pages from './areas/pages.ts';
import * as reports from './areas/reports.ts';
import { Deployment } from './deployment.ts';

/** In the order of `interrupt` and `enqueue`. Money then holds up the event queue, and reports the panels. */
const AREAS = { access, lists, coupons, events, pages, money, reports };
/** Long enough for a day's files to be merged, and for an instance to count as silent. */
const QUIET_MS = 11 * 60_000;

const deployment = new Deployment();

beforeAll(async () => {
  const areas = Object.values(AREAS);
  await deployment.install();
  await deployment.main.start();
  await Promise.all(areas.map((area) => area.fill(deployment)));

  await deployment.advanceClock(QUIET_MS);
  for (const area of areas) await area.interrupt?.(deployment);
  await deployment.main.kill();

  await deployment.main.start({ role: 'api', env: { ENDCAP_FLUSH_SECONDS: '60' } });
  for (const area of areas) await area.enqueue?.(deployment);
  await deployment.upgrade();
}, 900_000);

afterAll(() => deployment.remove());

describe.each(Object.keys(AREAS))('%s', (name) => {
  AREAS[name].check(deployment);
});

// Last, since it moves the clock.
test("the release's event files get their index in the background, and it gives the same figures", async () => {
  const { main } = deployment;
  const ask = () =>
    Promise.all(
      events.PANELS.map((panel) =>
        main.panel(panel, {
          period: { from: '2000-01-01', to: '2025-12-31' },
          ...(panel === 'timeseries' && { interval: 'month' }),
        }),
      ),
    );
  const before = await ask();
  await untilIndexed(
    (statement) => deployment.select(statement),
    (ms) => deployment.advanceClock(ms),
  );
  const fromIndex = () => main.metric('panels_total{source="index"}');
  const answered = await fromIndex();
  expect(await ask()).toEqual(before);
  expect(await fromIndex()).toBe(answered + before.length);
}, 180_000);
