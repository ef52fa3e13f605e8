// Runs a retailer's real campaigns through a service, over HTTP alone.
// The data is 84.51°/dunnhumby's "The Complete Journey", from github.com/bradleyboehmke/completejourney, as CSV.
//
//   node test/complete-journey.ts FOLDER               starts a service of its own, and restarts it
//   node test/complete-journey.ts FOLDER URL ADMIN_KEY uses a started, empty one, and leaves out the restart
import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { Api } from './support/api.ts';
import { until } from './support/eventually.ts';
import { Instance } from './support/instance.ts';
import { scratchFolder } from './support/processes.ts';

const [folder, url, key] = process.argv.slice(2);
const TIME_ZONE = 'America/New_York';
const readCsv = (name) => parse(readFileSync(join(folder, `${name}.csv`)), { columns: true });
const [campaigns, targeted, redemptions] = ['campaign_descriptions', 'campaigns', 'coupon_redemptions'].map(
  readCsv,
);
const householdsOf = Map.groupBy(targeted, (row) => row.campaign_id);

function inNewYork(date, time) {
  const format = new Intl.DateTimeFormat('sv-SE', { timeZone: TIME_ZONE, timeStyle: 'medium' });
  return ['-04:00', '-05:00']
    .map((offset) => `${date}T${time}${offset}`)
    .find((instant) => format.format(new Date(instant)) === time);
}

async function loadCampaigns(service) {
  const imports = [];
  for (const { campaign_id: id, campaign_type: type, start_date: beginAt, end_date: endAt } of campaigns) {
    await service.campaign(id, {
      name: `Campaign ${id} (${type})`,
      targeted: true,
      beginAt,
      endAt,
      timeZone: TIME_ZONE,
    });
    const csv = ['household_id', ...householdsOf.get(id).map((row) => row.household_id)].join('\n');
    imports.push(await service.startList(id, csv, 'mode=replace&column=household_id'));
  }
  const users = (await Promise.all(imports.map((started) => service.ended(started)))).reduce(
    (sum, done) => sum + done.users,
    0,
  );
  assert.deepEqual([campaigns.length, users], [27, 6589]);
  console.log(`1. Loaded ${campaigns.length} campaigns and ${users} list entries.`);
}

async function checkFeeds(service) {
  for (const { household_id: household, campaign_id: redeemed, redemption_date: date } of redemptions) {
    const expected = campaigns
      .filter(
        (row) =>
          row.start_date <= date &&
          date <= row.end_date &&
          householdsOf.get(row.campaign_id).some((listed) => listed.household_id === household),
      )
      .map((row) => row.campaign_id)
      .sort((first, second) => (first < second ? -1 : 1));
    assert.ok(expected.includes(redeemed));
    for (const time of ['00:00:00', '23:59:59'])
      assert.deepEqual(await service.feed(household, `?at=${inNewYork(date, time)}`), expected);
  }
  console.log(
    `2. For all ${redemptions.length} redemptions, the feed in that day's first and last second is the list from the files.`,
  );
}

async function chargeBudget(service) {
  await service.campaign('redemptions', { budget: { total: '150' } });
  let accepted = 0;
  for (const [index, { household_id: household }] of redemptions.entries()) {
    accepted += Number(
      (await service.spendUntilDecided('redemptions', `r${index}`, '0.1', household)) === 'accepted',
    );
  }
  await service.flush();
  assert.deepEqual([accepted, (await service.budget('redemptions')).spent], [1500, '150']);
  await service.restart?.();
  assert.equal((await service.budget('redemptions')).spent, '150');
  assert.equal(await service.spend('redemptions', 'one-more', '0.1'), 'budget_exhausted');
  console.log(
    `3. Accepted ${accepted} spends of 0.1 against a cap of 150; spent is 150${service.restart ? ', also after a restart' : ''}.`,
  );
}

async function report(service) {
  const events = redemptions.map((row, index) => ({
    id: `r${index}`,
    type: 'conversion',
    at: inNewYork(row.redemption_date, '12:00:00'),
    userId: row.household_id,
    campaignId: row.campaign_id,
  }));
  const twice = [...events, ...events];
  for (let start = 0; start < twice.length; start += 1000)
    await service.send(twice.slice(start, start + 1000));
  await until(
    () => service.panel('summary'),
    ({ conversions }) => conversions >= events.length,
  );
  await service.flush();
  const query = await service.finished(
    await service.submit([
      'summary',
      { period: { from: '2017-01-01', to: '2017-12-31' }, timeZone: TIME_ZONE },
    ]),
  );
  const { conversions, users } = query.endpoints[0].result;
  assert.deepEqual([query.status, conversions, users], ['processed', 2102, 410]);
  console.log(
    `4. Sent them twice as conversions; the deferred report for 2017 gives ${conversions} conversions by ${users} users.`,
  );
}

const dataFolder = scratchFolder();
const service =
  url === undefined
    ? await new Instance({ env: { ENDCAP_DATA_DIR: dataFolder } }).start()
    : new Api(url, key);
try {
  for (const step of [loadCampaigns, checkFeeds, chargeBudget, report]) await step(service);
} finally {
  await service.stop?.();
  rmSync(dataFolder, { recursive: true, force: true });
}
