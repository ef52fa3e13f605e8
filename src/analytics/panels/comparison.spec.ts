import { Random, times } from '../../../test/support/random.ts';
import { figuresOf, toPanelQuery } from './panel-query.js';
import { PERIOD_NAMES, datesOf, spanOf } from './period.js';

const HOUR = 3_600_000;

/** The panel and its comparison, from an engine that has one view in every second. */
async function flat(panel, params, timeZone, now) {
  const { name, ...dates } = params.period;
  const span = spanOf(name ? datesOf(name, now, timeZone) : dates, timeZone);
  const planned = toPanelQuery(panel, params, span, now, []);
  const measure = async ({ buckets }) => {
    expect(buckets.slice(1).map(({ fromMs }) => fromMs)).toEqual(
      buckets.slice(0, -1).map(({ toMs }) => toMs),
    );
    return [
      { rows: buckets.map(({ fromMs, toMs }, bucket) => ({ bucket, view_events: (toMs - fromMs) / 1000 })) },
    ];
  };
  return Promise.all(
    [planned, { ...planned, ...planned.comparison }].map((query) => figuresOf(query, measure)),
  );
}

const hoursIn = ({ list }) => list.map(({ views }) => views / 3600);
const datesIn = ({ list }) => list.map(({ start }) => start?.slice(0, 10));

test.each(['today', 'thisWeek', 'thisMonth', 'last30Days', 'year'])(
  '%s is compared up to the present',
  async (name) => {
    for (const compare of ['previous', 'lastYear']) {
      const [current, earlier] = await flat(
        'summary',
        { period: { name }, compare },
        'Asia/Tokyo',
        Date.parse('2027-06-30T23:07:31Z'),
      );
      expect(earlier.views).toBe(current.views);
      expect(current.views % 86_400).toBe(8 * 3600 + 7 * 60 + 31);
    }
  },
);

test.each(['summary', 'timeseries'])('a %s that has not begun is compared with nothing', async (panel) => {
  const params = { period: { from: '2027-03-01', to: '2027-03-03' }, compare: 'lastYear' };
  const sides = await flat(panel, params, 'UTC', Date.parse('2027-01-02'));
  expect(sides.flatMap((side) => side.list ?? side).filter(({ views }) => views !== 0)).toEqual([]);
});

test('a week is compared with the same dates, not the same weekdays', async () => {
  const params = { period: { name: 'lastWeek' }, compare: 'lastYear', interval: 'week' };
  expect((await flat('timeseries', params, 'UTC', Date.parse('2027-06-16'))).map(hoursIn)).toEqual([
    [168],
    [168],
  ]);
});

test.each([
  ['2024', ['2023-02-27', '2023-02-28', undefined, '2023-03-01', '2023-03-02'], [24, 24, 0, 24, 24]],
  ['2025', ['2024-02-27', '2024-02-28', '2024-03-01', '2024-03-02'], [24, 24, 24, 24]],
])('around the end of February %s, each day is beside its own date', async (year, dates, hours) => {
  const params = {
    period: { from: `${year}-02-27`, to: `${year}-03-02` },
    compare: 'lastYear',
    interval: 'day',
  };
  const [, earlier] = await flat('timeseries', params, 'Europe/Berlin', Date.parse('2027-01-01'));
  expect([datesIn(earlier), hoursIn(earlier)]).toEqual([dates, hours]);
});

test.each([
  ['previous', '2028-04-15', 29],
  ['previous', '2028-05-15', 31],
  ['lastYear', '2029-03-15', 29],
])('a named month is compared with a whole month: %s on %s', async (compare, today, days) => {
  const params = { period: { name: 'lastMonth' }, compare };
  const [, summary] = await flat('summary', params, 'UTC', Date.parse(today));
  const [, months] = await flat('timeseries', { ...params, interval: 'month' }, 'UTC', Date.parse(today));
  expect([summary.views / 3600, hoursIn(months)]).toEqual([days * 24, [days * 24]]);
});

test('buckets say whether they are cut short, or have not begun', async () => {
  const params = { period: { from: '2027-06-02', to: '2027-06-27' }, compare: 'previous', interval: 'week' };
  for (const side of await flat('timeseries', params, 'UTC', Date.parse('2027-06-15T08:00Z')))
    expect(side.list.map(({ partial, future, views }) => [partial, future, views / 3600])).toEqual([
      [true, undefined, 120],
      [undefined, undefined, 168],
      [true, undefined, 32],
      [undefined, true, 0],
    ]);
});

test('with flat traffic, every pair of buckets is level, apart from days of another length', async () => {
  const zones = ['UTC', 'Asia/Kathmandu', 'Europe/Berlin', 'America/Santiago', 'Australia/Lord_Howe'];
  let pairs = 0;
  for (const random of times(120, (seed) => new Random(seed))) {
    // No 29 February lies in these two years, nor in the one before.
    const now = Date.parse('2026-04-01') + random.int(0, 690 * 86_400) * 1000;
    const [timeZone, name] = [random.pick(zones), random.pick(PERIOD_NAMES.filter((one) => one !== 'year'))];
    const interval = random.pick(
      /day$|Week|7/.test(name) ? ['hour', 'day', 'week', 'month'] : ['day', 'week'],
    );
    const params = { period: { name }, interval, compare: random.pick(['previous', 'lastYear']) };
    const [current, earlier] = await flat('timeseries', params, timeZone, now);
    expect(earlier.list).toHaveLength(current.list.length);
    const offsets = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
    const isSteady = ({ start, views }) =>
      new Set(
        [-2 * HOUR, views * 1000 + 170 * HOUR].map(
          (ms) => offsets.format(Date.parse(start) + ms).split(' ')[1],
        ),
      ).size === 1;
    for (const [index, own] of current.list.entries()) {
      const other = earlier.list[index];
      // The month before may lack its last days.
      const isPastItsEnd =
        name.endsWith('Month') &&
        Date.parse(own.start.slice(0, 10)) + own.views * 1000 > Date.parse(`${own.start.slice(0, 8)}29`);
      if (other.start === null || isPastItsEnd || !isSteady(own) || !isSteady(other)) continue;
      expect([params, timeZone, own.start, other.views]).toEqual([params, timeZone, own.start, own.views]);
      pairs++;
    }
  }
  expect(pairs).toBeGreaterThan(1000);
});
