import { Random, times } from '../../../test/support/random.ts';
import { blankCampaign } from '../../campaign/campaigns/edits.js';
import { markOf, toCappedImpression } from '../frequency/impressions.js';
import { firstReasonAgainst, likeliestUser, reasonsAgainst } from './rules.js';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const DAYS = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'];
const SEGMENTS = ['gold', 'new', 'opt-outs'];
const PLACEMENTS = ['home', 'search', 'cart'];
const SHORTAGES = ['budget_exhausted', 'daily_budget_exhausted', 'paced'];

/** Zones, each with an instant at which its clocks change. Santiago's skip or repeat midnight. */
const CHANGES = [
  ['America/New_York', '2027-03-14T07:00Z'],
  ['America/New_York', '2027-11-07T06:00Z'],
  ['Europe/Berlin', '2027-03-28T01:00Z'],
  ['Europe/Berlin', '2027-10-31T01:00Z'],
  ['America/Santiago', '2026-04-05T03:00Z'],
  ['America/Santiago', '2026-09-06T04:00Z'],
  ['Australia/Adelaide', '2027-04-03T16:30Z'],
  ['Asia/Kathmandu', '2027-01-03T18:15Z'],
  ['UTC', '2027-01-04T00:00Z'],
];

// The model reads times with Intl, and compares them as text.
const formats = new Map(
  CHANGES.map(([timeZone]) => [
    timeZone,
    new Intl.DateTimeFormat('sv-SE', {
      timeZone,
      year: 'numeric',
      month: '2-digit',
      day: '2-digit',
      hour: '2-digit',
      minute: '2-digit',
      timeZoneName: 'longOffset',
    }),
  ]),
);

function local(instant, timeZone) {
  const [date, time, offset] = formats.get(timeZone).format(instant).split(/\s/);
  const weekday = (new Date(date).getUTCDay() + 6) % 7;
  const periods = {
    hour: `${date} ${time.slice(0, 2)} ${offset}`,
    day: date,
    week: Date.parse(date) - weekday * DAY,
  };
  return { time, weekday, periods };
}

function isOpen({ hours, timeZone }, at) {
  const { time, weekday } = local(at, timeZone);
  const sameDayParts = (hours ?? []).flatMap(({ days, from, to }) =>
    days
      .map((name) => DAYS.indexOf(name))
      .flatMap((day) =>
        from < to
          ? [[day, from, to]]
          : [
              [day, from, '24:00'],
              [(day + 1) % 7, '00:00', to],
            ],
      ),
  );
  return (
    !hours?.length || sameDayParts.some(([day, from, to]) => day === weekday && from <= time && time < to)
  );
}

function modelReasons({ campaign, user, optOuts, at, placement, shortages, soldOut }) {
  const { segments, placements, frequencyCap: cap, timeZone } = campaign;
  const period = (instant) => local(instant, timeZone).periods[cap.per];
  const inAny = (ids = []) => ids.some((id) => user.segments.includes(id));
  const verdicts = {
    unpublished: !campaign.published,
    not_started: at < campaign.beginAt,
    ended: at >= (campaign.endAt ?? Infinity),
    archived: campaign.archivedAt !== null,
    not_in_audience: campaign.targeted && !user.isListed && !inAny(segments?.include),
    excluded: inAny(segments?.exclude) || inAny(optOuts),
    other_placement: placement && placements?.length && !placements.includes(placement),
    outside_hours: !isOpen(campaign, at),
    frequency_capped:
      cap && user.seen.filter((seen) => period(seen.at) === period(at)).length >= cap.impressions,
    redeemed: user.hasRedeemed,
    ...Object.fromEntries(SHORTAGES.map((shortage) => [shortage, shortages.includes(shortage)])),
    sold_out: soldOut,
  };
  return Object.keys(verdicts).filter((reason) => verdicts[reason]);
}

function randomCase(random) {
  const [timeZone, change] = random.pick(CHANGES);
  const spread = random.pick([2 * HOUR, DAY, 8 * DAY]);
  // Often on a quarter of an hour, or just before one, where the bounds are.
  const instant = () => {
    const exact = Date.parse(change) + random.int(-spread, spread);
    return random.chance(0.5) ? exact : exact - (exact % (15 * MINUTE)) - random.int(0, 1);
  };
  const some = (items, share = 0.35) => items.filter(() => random.chance(share));
  const maybe = (value) => (random.chance(0.7) ? value : null);
  const time = () => `${random.pick(['00', '01', '02', '03', '12', '23'])}:${random.pick(['00', '30'])}`;
  const windows = times(random.int(0, 3), () => ({
    days: some(DAYS, 0.6),
    from: time(),
    to: random.chance(0.1) ? '24:00' : time(),
  }));
  const targeted = random.chance(0.5);
  const isListed = random.chance(0.4);
  const campaign = {
    ...blankCampaign('c', timeZone, 0),
    published: random.chance(0.9),
    beginAt: random.chance(0.8) ? 0 : instant(),
    endAt: random.chance(0.8) ? null : instant(),
    archivedAt: random.chance(0.95) ? null : 1,
    targeted,
    audienceUsers: isListed ? 1 : random.int(0, 1),
    segments: maybe({ include: targeted ? some(SEGMENTS) : [], exclude: some(SEGMENTS, 0.2) }),
    price: random.pick([null, { per: 'click', amount: '1' }]),
    placements: maybe(some(PLACEMENTS)),
    hours: maybe(windows.filter(({ from, to }) => from !== to)),
    frequencyCap: maybe({
      impressions: random.int(1, 3),
      per: random.pick(['hour', 'day', 'week', 'campaign']),
    }),
  };
  return {
    campaign,
    user: {
      isListed,
      hasRedeemed: random.chance(0.05),
      segments: some(SEGMENTS),
      seen: times(random.int(0, 6), (number) => ({ id: `e${number}`, at: instant() })),
    },
    at: instant(),
    placement: random.pick([undefined, ...PLACEMENTS]),
    shortages: some(SHORTAGES, 0.05),
    soldOut: random.chance(0.05),
    optOuts: some(['unsubscribed', 'new'], 0.1),
  };
}

function factsOf({ user, optOuts = [], at, placement, shortages, soldOut }) {
  return {
    atMs: at,
    placement,
    optOuts,
    user: {
      redeemed: user.hasRedeemed ? ['c'] : [],
      memberships: new Set([...(user.isListed ? ['c'] : []), ...user.segments.map((id) => `@${id}`)]),
      impressions: new Map([['c', user.seen.map(markOf)]]),
    },
    shortagesOf: () => shortages,
    isSoldOut: () => soldOut,
  };
}

const CASES = times(4000, (seed) => ({ seed, ...randomCase(new Random(seed)) }));

test('over random campaigns, users and times around changes of the clock, the rules equal a plain model', () => {
  const met = new Set();
  for (const one of CASES) {
    const [{ seed, campaign }, facts, show] = [one, factsOf(one), modelReasons(one)];
    expect({
      seed,
      show: reasonsAgainst('show', campaign, facts),
      first: firstReasonAgainst('show', campaign, facts),
      claim: reasonsAgainst('claim', campaign, facts),
      redeem: reasonsAgainst('redeem', campaign, facts),
    }).toEqual({
      seed,
      show,
      first: show[0],
      claim: show.filter(
        (reason) =>
          !/placement|frequency|redeemed|paced|sold_out/.test(reason) &&
          !(campaign.price && /budget/.test(reason)),
      ),
      redeem: show.filter((reason) => /unpublished|not_started|ended|archived/.test(reason)),
    });
    for (const reason of show) met.add(reason);
  }
  expect(met.size).toBe(14);
});

test('without the user’s rows, nothing is shown that those rows could have hidden', () => {
  const shown = CASES.filter(
    (one) => !firstReasonAgainst('show', one.campaign, { ...factsOf(one), user: undefined }),
  );
  expect(shown.length).toBeGreaterThan(50);
  expect(shown.filter((one) => modelReasons(one).some((reason) => reason !== 'redeemed'))).toEqual([]);
});

test('a campaign that someone sees is never said to be kept from everyone', () => {
  const seen = CASES.filter((one) => modelReasons(one).length === 0);
  const deliveries = seen.map((one) =>
    firstReasonAgainst('show', one.campaign, {
      ...factsOf(one),
      user: likeliestUser(one.campaign, (id) => !one.optOuts.includes(id)),
    }),
  );
  expect(new Set(deliveries)).toEqual(new Set([undefined]));
});

test('an impression is kept until its period is over, and no longer', () => {
  for (const { seed, campaign, at } of CASES.slice(0, 1000)) {
    const per = campaign.frequencyCap?.per ?? 'campaign';
    if (per === 'campaign' || campaign.archivedAt !== null) continue;
    const event = { type: 'impression', id: 'e', userId: 'u', at };
    const { periodEndMs } = toCappedImpression(event, campaign, at);
    const isSamePeriod = (instant) =>
      local(instant, campaign.timeZone).periods[per] === local(at, campaign.timeZone).periods[per];
    expect([seed, isSamePeriod(periodEndMs - 1), isSamePeriod(periodEndMs)]).toEqual([seed, true, false]);
    expect(toCappedImpression(event, campaign, periodEndMs)).toBeUndefined();
  }
});

test.each([
  ['later on its day', '2027-01-04T01:00Z', '2027-01-04T20:00Z', []],
  ['just across midnight', '2027-01-04T23:50Z', '2027-01-05T00:10Z', []],
  ['on another day', '2027-01-04T12:00Z', '2027-01-05T12:00Z', ['frequency_capped']],
])('an id that comes again %s counts as it does in analytics', (_when, first, second, reasons) => {
  const frequencyCap = { impressions: 2, per: 'week' };
  const campaign = { ...blankCampaign('c', 'UTC', 0), published: true, frequencyCap };
  const seen = [second, first].map((at) => ({ id: 'same', at: Date.parse(at) }));
  const facts = factsOf({
    user: { segments: [], seen },
    at: Date.parse(second),
    shortages: [],
    soldOut: false,
  });
  expect(reasonsAgainst('show', campaign, facts)).toEqual(reasons);
});
