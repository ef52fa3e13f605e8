import { datesOf } from './period.js';

// Already 1 March in Tokyo.
const NOW = Date.parse('2028-02-29T16:00:00Z');

test.each([
  ['today', '2028-03-01', '2028-03-01'],
  ['yesterday', '2028-02-29', '2028-02-29'],
  ['thisWeek', '2028-02-28', '2028-03-05'],
  ['lastWeek', '2028-02-21', '2028-02-27'],
  ['thisMonth', '2028-03-01', '2028-03-31'],
  ['lastMonth', '2028-02-01', '2028-02-29'],
  ['last7Days', '2028-02-24', '2028-03-01'],
  ['last30Days', '2028-02-01', '2028-03-01'],
  ['last90Days', '2027-12-03', '2028-03-01'],
  ['year', '2027-03-03', '2028-03-01'],
  ['all', '2020-01-02', '2028-03-01'],
])('%s is %s to %s', (name, from, to) => {
  const bounds = { firstAt: Date.parse('2020-01-01T20:00:00Z'), lastAt: Date.parse('2021-01-01T00:00:00Z') };
  expect(datesOf(name, NOW, 'Asia/Tokyo', bounds)).toEqual({ from, to });
});
