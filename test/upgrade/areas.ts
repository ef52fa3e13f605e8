// A release fills its stores through its API and is killed. This checkout must then show all of it.
//
// Each file in areas/ has campaigns and dates of its own, and exports these. All are given the Deployment.
//   fill       The release runs as usual. All areas fill at once.
//   interrupt  Optional. Sixteen minutes later: leaves work half done, for a kill -9 to cut off.
//   enqueue    Optional. The release runs again, without workers: leaves work in queues and the journal.
//   carryOn    Optional. The next release runs on these stores, before this checkout does.
//   check      Declares the tests, which run after a second kill -9 and the upgrade, while its jobs are at work.
import { untilIndexed } from '../support/event-index.ts';
import { until } from '../support/eventually.ts';
import * as access from './areas/0.1.0/access.ts';
import * as coupons from './areas/0.1.0/coupons.ts';
import * as events from './areas/0.1.0/events.ts';
import * as lists from './areas/0.1.0/lists.ts';
import * as money from './areas/0.1.0/money.ts';
import * as pages from './areas/0.1.0/pages.ts';
import * as reports from './areas/0.1.0/reports.ts';
import * as campaigns from './areas/0.2.0/campaigns.ts';
import * as history from './areas/0.2.0/history.ts';
import * as ledger from './areas/0.2.0/ledger.ts';
import * as listVersions from './areas/0.2.0/list-versions.ts';
import * as orders from './areas/0.2.0/orders.ts';
import * as privacy from './areas/0.2.0/privacy.ts';
import * as queries from './areas/0.2.0/queries.ts';

/** In the order of `interrupt` and `enqueue`. The last of each release hold up queues and engines that the others need. */
export const AREAS = {
  '0.1.0': { access, lists, coupons, events, pages, money, reports },
  '0.2.0': { access, coupons, campaigns, orders, privacy, listVersions, history, queries, ledger },
};

/** Long enough for a day's files to be merged, for an instance to count as silent, and for a day at UTC+12 to close. */
const QUIET_MS = 16 * 60_000;

export async function fillWith(release, deployment) {
  const areas = Object.values(AREAS[release]);
  await deployment.install(release);
  await deployment.main.start();
  await Promise.all(areas.map((area) => area.fill(deployment)));

  await deployment.advanceClock(QUIET_MS);
  for (const area of areas) await area.interrupt?.(deployment);
  await deployment.main.kill();

  await deployment.main.start({ role: 'api', env: { ENDCAP_FLUSH_SECONDS: '60' } });
  for (const area of areas) await area.enqueue?.(deployment);
}

export function checkAreasOf(release, deployment) {
  describe.each(Object.keys(AREAS[release]))('%s', (name) => {
    AREAS[release][name].check(deployment);
  });

  test('every upgrade of old data ends, and leaves no job and no file without a checksum', async () => {
    await untilUpgraded(deployment);
    expect(await deployment.sql("SELECT id FROM jobs WHERE kind = 'upgrades'")).toEqual([]);
    for (const table of ['event_files', 'ledger_files'])
      expect(await deployment.sql(`SELECT id FROM ${table} WHERE checksum IS NULL`)).toEqual([]);
    expect((await deployment.files('results/')).filter((key) => !key.includes('.json.gz'))).toEqual([]);
    expect(await deployment.files('rollups/')).toEqual([]);
  });

  test('an instance that starts after the upgrades, and so knows one format, reads every budget and claim', async () => {
    const { main } = deployment;
    const readAll = async () => {
      const campaigns = await main.readAll('/v1/campaigns', 100);
      for (const { id } of campaigns) await main.budget(id);
      return Promise.all(campaigns.map(({ id }) => main.readAll(`/v1/campaigns/${id}/claims`, 100)));
    };
    await untilUpgraded(deployment);
    const claims = await readAll();
    expect(claims.flat().length).toBeGreaterThan(5);
    await main.stop();
    await main.start();
    expect(await readAll()).toEqual(claims);
  });

  // Last, since it moves the clock.
  test('the event files are indexed in the background, and the index gives the same figures', async () => {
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
    await indexEvents(deployment);
    const fromIndex = () => main.metric('panels_total{source="index"}');
    const answered = await fromIndex();
    expect(await ask()).toEqual(before);
    expect(await fromIndex()).toBe(answered + before.length);
  }, 180_000);
}

export async function untilUpgraded(deployment) {
  await until(
    () => deployment.sql('SELECT name FROM pending_upgrades'),
    (pending) => pending.length === 0,
    // Messages that a killed worker had received must become visible again first.
    150_000,
  );
  await until(async () => (await deployment.main.metric('upgrades_pending')) === 0);
}

function indexEvents(deployment) {
  return untilIndexed(
    (statement) => deployment.sql(statement),
    (ms) => deployment.advanceClock(ms),
  );
}
