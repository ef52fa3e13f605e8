import { DAY_MS, MINUTE_MS } from '#core';
import { decideClosing, newReconciliation } from './books/closing.js';
import { REPEAT_WINDOW_MS, uncreditedRepeats } from './charges/charge.js';
import { ALL_HASHES } from './charges/charge-file.js';
import { planChargeMerges } from './charges/merge-plan.js';
import { planReversal } from './reversals/reversal-plan.js';

const charge = (name, acceptedAt, more = {}) => ({
  charge: name,
  campaignId: 'c',
  spendId: 's',
  micros: 1n,
  acceptedAt,
  windowMs: REPEAT_WINDOW_MS,
  correction: null,
  ...more,
});

test.each([
  [
    'the first stands, in any order of arrival',
    [charge('b', 9), charge('a', 1), charge('c', 35 * DAY_MS)],
    ['b', 'c'],
  ],
  [
    'the window runs from the charge that stands',
    [charge('a', 0), charge('b', 30 * DAY_MS), charge('c', 36 * DAY_MS)],
    ['b'],
  ],
  ['a credited repeat is not credited again', [charge('a', 0), charge('b', 1, { correction: 'repeat' })], []],
  ['a reversed id is not charged again', [charge('a', 0, { correction: 'reversal' }), charge('b', 1)], ['b']],
  [
    'a reversed charge stands against an earlier one that comes late',
    [charge('a', 0), charge('b', 1, { correction: 'reversal' })],
    ['a'],
  ],
  ['a charge that two files hold is no repeat of itself', [charge('a', 0), charge('a', 0)], []],
  ['campaigns do not share ids', [charge('a', 0), charge('b', 1, { campaignId: 'other' })], []],
  [
    'an id that is used again after its charge’s own window stays charged',
    [charge('a', 0), charge('b', 17 * MINUTE_MS, { windowMs: 15 * MINUTE_MS })],
    [],
  ],
])('%s', (_name, charges, repeats) => {
  expect(uncreditedRepeats(charges).map((repeat) => repeat.charge)).toEqual(repeats);
});

test('a reversal takes each id once, and none older than 35 days', () => {
  const charges = [charge('a', 2 * DAY_MS), charge('b', 0, { spendId: 'old' })];
  expect(planReversal(['s', 's', 'old', 'never'], charges, 36 * DAY_MS)).toEqual({
    outcomes: ['reversed', 'already_reversed', 'unknown', 'unknown'],
    reversed: [charges[0]],
  });
});

test('after a billion charges, merges have stayed small and a look-up reads few files', () => {
  let files = [];
  let largestMerge = 0;
  for (let step = 0; step < 2500; step++) {
    files.push({ ...ALL_HASHES, charges: 400_000, firstAt: step });
    if (step % 8 !== 7) continue;
    for (const { inputs, outputs } of planChargeMerges(files)) {
      const charges = inputs.reduce((sum, file) => sum + file.charges, 0);
      largestMerge = Math.max(largestMerge, charges);
      files = files.filter((file) => !inputs.includes(file));
      files.push(
        ...outputs.map((range) => ({
          ...range,
          charges: charges / outputs.length,
          firstAt: inputs[0].firstAt,
        })),
      );
    }
  }
  expect(files.reduce((sum, file) => sum + file.charges, 0)).toBe(1e9);
  expect(largestMerge).toBeLessThanOrEqual(8_000_000);
  expect(files.filter(({ fromHash }) => fromHash === 0).length).toBeLessThan(30);
});

describe('closing days', () => {
  const line = (day, more) => ({
    day,
    charged: 0n,
    reversed: 0n,
    settled: 0n,
    late: 0n,
    lastBatch: 1,
    ...more,
  });
  const lines = [
    line('2027-03-01', { charged: 10n, settled: 2n }),
    line('2027-03-02', { charged: 50n, late: 3n, reversed: 4n, lastBatch: 9 }),
  ];
  const through = '2027-03-01';
  const decide = (
    spent,
    { holdings = [], searchedThrough = 1, isMarkPassed = false, ...reconciliation } = {},
  ) =>
    decideClosing({
      reconciliation: { ...newReconciliation('c', '2027-02-28'), ...reconciliation },
      lines,
      budget: { spent: spent + 47n, spentByDay: { '2027-03-02': 47n }, creditedThrough: 0, holdings },
      through,
      searchedThrough,
      isMarkPassed,
    });
  const afterMark = (spent, more) =>
    decide(spent, { awaited: { mark: 1, through, spent: String(spent) }, isMarkPassed: true, ...more });

  test.each([
    ['equal sums close at once', decide(11n), 'close'],
    ['repeats are searched for first', decide(11n, { searchedThrough: 0 }), 'busy'],
    ['repeats are credited first', decide(11n, { lastCredit: 1 }), 'busy'],
    ['a lease holds its day open', decide(11n, { holdings: [{ day: through }] }), 'leased'],
    ['a lease for a later day does not', decide(11n, { holdings: [{ day: '2027-03-02' }] }), 'close'],
    ['a difference waits for the watermark', decide(12n), 'needs_mark'],
    [
      'so does a lost folder',
      decide(11n, { holdings: [{ day: through, isWrittenOff: true }] }),
      'needs_mark',
    ],
    ['a mark that has not passed settles nothing', afterMark(12n, { isMarkPassed: false }), 'busy'],
    [
      'a mark says nothing of spend that was counted after it',
      afterMark(13n, { awaited: { mark: 1, through, spent: '12' } }),
      'needs_mark',
    ],
  ])('%s', (_name, { outcome }, expected) => {
    expect(outcome).toBe(expected);
  });

  test('a difference that outlasts the watermark is settled, and never to less than the charges', () => {
    expect(afterMark(15n)).toEqual({ outcome: 'close', settle: 4n });
    expect(afterMark(9n, { unexplained: 2n })).toEqual({ outcome: 'close', settle: -2n });
    expect(afterMark(8n, { unexplained: 2n })).toEqual({ outcome: 'budget_short', micros: 1n });
  });
});
