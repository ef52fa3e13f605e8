import { MINUTE_MS } from '#core';
import { expectedSpend, nothingSeen, updateSmallestSpend } from './smallest-spend.js';

const accepted = (minute, micros) => [minute, { accepted: micros }];
const refused = (minute, micros) => [minute, { refused: micros, refusals: 3 }];

test.each([
  ['the smallest of the hour counts', [accepted(0, 2n), accepted(10, 1n), accepted(20, 60n)], 1n],
  [
    'an oversized spend does not take over as the smallest grows old',
    [accepted(0, 1n), accepted(59, 2n), accepted(61, 60n)],
    2n,
  ],
  ['nor do refusals, while spends are accepted', [accepted(0, 1n), accepted(59, 2n), refused(61, 60n)], 1n],
  [
    'refusals count after an hour without an accepted spend',
    [accepted(0, 1n), accepted(59, 2n), refused(120, 60n)],
    60n,
  ],
  ['a raised price takes over', [accepted(0, 1n), accepted(30, 3n), accepted(61, 3n)], 3n],
])('%s', (_name, reports, expected) => {
  const known = reports.reduce(
    (before, [minute, seen]) =>
      updateSmallestSpend(before, { ...nothingSeen(), ...seen }, minute * MINUTE_MS),
    null,
  );
  expect(expectedSpend(known, reports.at(-1)[0] * MINUTE_MS)).toBe(expected);
});
