import { Random, times } from '../support/random.ts';
import { Books } from './budget-books.ts';
import { CAMPAIGN_ID, Disk, Process, Registry, Table } from './budget-fleet.ts';
import { World, forEachSeed } from './world.ts';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const CAP = 1_000_000_000;
/** A flush interval of a minute keeps a day's simulation short. It is also the longest that can be set. */
const INTERVAL_MS = MINUTE;
const DAYS = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'];
/** Zones, each with the start of a local day. All but the last have a change of the clocks on it. */
const DATES = [
  ['Europe/Berlin', '2027-03-27T23:00Z', 23],
  ['Europe/Berlin', '2027-10-30T22:00Z', 25],
  ['America/Santiago', '2026-09-06T04:00Z', 23],
  ['Australia/Adelaide', '2027-04-03T13:30Z', 25],
  ['Asia/Kathmandu', '2027-01-03T18:15Z', 24],
];

/** The start of each open minute, read off the wall clock with Intl alone. */
function openMinutes({ hours, timeZone }, fromMs, toMs) {
  const format = new Intl.DateTimeFormat('sv-SE', { timeZone, dateStyle: 'short', timeStyle: 'short' });
  return times((toMs - fromMs) / MINUTE, (minute) => fromMs + minute * MINUTE).filter((atMs) => {
    const [date, time] = format.format(atMs).split(' ');
    const opensOn = (days, back) => days.includes(DAYS.at(new Date(date).getUTCDay() - back));
    return hours.some(({ days, from, to }) =>
      from < to
        ? opensOn(days, 0) && from <= time && time < to
        : (opensOn(days, 0) && from <= time) || (opensOn(days, 1) && time < to),
    );
  });
}

function randomCampaign(random) {
  const [timeZone, start, hoursInDay] = random.pick(DATES);
  const time = () =>
    `${random.pick(['00', '01', '02', '03', '06', '09', '22'])}:${random.pick(['00', '30'])}`;
  const hours = times(random.int(1, 3), () => ({
    days: DAYS.filter(() => random.chance(0.8)),
    from: time(),
    to: time(),
  }));
  const [dayStart, isDaily] = [Date.parse(start), random.chance(0.5)];
  const [fromMs, toMs] = [dayStart - (isDaily ? 0 : 4 * HOUR), dayStart + hoursInDay * HOUR];
  const campaign = {
    timeZone,
    hours: hours.filter(({ from, to }) => from !== to),
    beginAt: isDaily ? dayStart - 48 * HOUR : fromMs,
    endAt: isDaily ? null : toMs,
  };
  const open = openMinutes(campaign, fromMs, toMs);
  if (open.length < 120 || open.length > 420) return randomCampaign(random);
  return {
    campaign,
    open,
    toMs,
    caps: isDaily ? { daily: BigInt(CAP), total: BigInt(3 * CAP) } : { total: BigInt(CAP) },
  };
}

/** Answers the furthest that spend was from the even line, and where it ended, as shares of the cap. */
async function simulate(seed) {
  const random = new Random(seed);
  const { campaign, open, toMs, caps } = randomCampaign(random);
  const world = new World(open[0] - MINUTE);
  const table = new Table();
  table.item = { ...table.item, ...caps, pacing: 'even' };
  const simulation = {
    world,
    random,
    table,
    campaign,
    books: new Books(),
    registry: new Registry(),
    intervalMs: INTERVAL_MS,
  };
  const instances = await Promise.all(
    times(3, (index) => Process.start(simulation, new Disk(`disk-${index}`), 0)),
  );

  const price = random.pick([CAP / 100, random.int(CAP / 400, CAP / 100)]);
  const maxDelayMs = 8000;
  // Clicks come faster than the pace, and those of two intervals and a delay cost under 4% of the cap.
  const paceGapMs = (open.length * MINUTE * price) / CAP;
  const shortestGapMs = (2 * INTERVAL_MS + maxDelayMs) / (Math.ceil((0.04 * CAP) / price) - 2);
  const gapMs = Math.ceil(shortestGapMs + random.next() * 0.9 * Math.max(0, paceGapMs - shortestGapMs));
  let [spent, deviation, clicks] = [0, 0, 0];
  const charge = { amount: BigInt(price), ignoresPace: true };
  const click = async (id) => {
    // Its ad was shown while the campaign was live.
    const spend = { id, campaignId: CAMPAIGN_ID, at: open[0], ...charge };
    const [outcome] = await random.pick(instances).processor.spend([spend]);
    expect(outcome).not.toBe('paced');
    if (outcome === 'retry') world.after(500, () => void click(id));
    // A click that comes after midnight is paid from the next day's cap.
    if (outcome === 'accepted' && (campaign.endAt !== null || world.now < toMs)) spent += price;
  };
  for (const [minute, startMs] of open.entries()) {
    await world.run(startMs - world.now);
    for (let offset = (gapMs - ((minute * MINUTE) % gapMs)) % gapMs; offset < MINUTE; offset += gapMs)
      world.after(offset, () => {
        const isShown =
          random.pick(instances).holders.of(CAMPAIGN_ID).shortagesFor(charge, campaign, world.now).length ===
          0;
        if (isShown) world.after(random.int(1000, maxDelayMs), () => void click(`c${clicks++}`));
      });
    await world.run(MINUTE);
    deviation = Math.max(deviation, Math.abs(spent / CAP - (minute + 1) / open.length));
  }
  await world.run(MINUTE);
  expect(deviation).toBeLessThan(0.05);
  expect(spent / CAP).toBeGreaterThanOrEqual(0.99);
  expect(spent).toBeLessThanOrEqual(CAP);
}

test('clicks that follow their ads stay near the even line of any hours, and use the cap up', async () => {
  expect((await forEachSeed(12, simulate)).length).toBeGreaterThan(0);
});
