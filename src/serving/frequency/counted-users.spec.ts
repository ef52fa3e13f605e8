import { isObsolete } from './counted-users.js';
import { WHOLE_CAMPAIGN } from './periods.js';

const HOUR = 3_600_000;
const NOW = Date.UTC(2027, 0, 10);
const running = { archivedAt: null, endAt: null, frequencyCap: { impressions: 3, per: 'campaign' } };
const daily = { ...running, frequencyCap: { impressions: 3, per: 'day' } };

test.each([
  ['of a running campaign, however old', { countedAt: 0 }, running, false],
  ['of a day that has only just ended', { endMs: NOW - 1000 }, daily, false],
  ['of a day that is over', { endMs: NOW - HOUR }, daily, true],
  ['that are still being written', { endMs: NOW - HOUR, countedAt: NOW }, daily, false],
  ['of a campaign that ended today', {}, { ...running, endAt: NOW - HOUR }, false],
  ['of a campaign that ended over a day ago', {}, { ...running, endAt: NOW - 25 * HOUR }, true],
  ['of an archived campaign', {}, { ...running, archivedAt: NOW }, true],
  ['of a cap that was just removed', {}, { ...running, frequencyCap: null }, false],
  ['of a cap that is long gone', { countedAt: 0 }, { ...running, frequencyCap: null }, true],
  ['of a whole campaign that is now capped by the day', { countedAt: 0 }, daily, true],
])('counts %s', (_what, period, campaign, expected) => {
  expect(isObsolete({ endMs: WHOLE_CAMPAIGN.endMs, countedAt: NOW - HOUR, ...period }, campaign, NOW)).toBe(
    expected,
  );
});
