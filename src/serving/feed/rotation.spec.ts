import { Random, times } from '../../../test/support/random.ts';
import { drawCampaigns } from './rotation.js';

const CAMPAIGNS = [
  { id: 'top', priority: 9, weight: 1 },
  { id: 'a', priority: 5, weight: 1 },
  { id: 'b', priority: 5, weight: 3 },
  { id: 'c', priority: 5, weight: 6 },
  { id: 'hidden', priority: 5, weight: 20 },
  { id: 'low', priority: 0, weight: 1_000_000 },
];

test('priority comes first, and each place among equals goes in proportion to the weights that are left', () => {
  const random = new Random(1);
  const draws = times(20_000, () =>
    drawCampaigns(CAMPAIGNS, () => random.next())
      .filter(({ id }) => id !== 'hidden')
      .take(3)
      .toArray()
      .map(({ id }) => id)
      .join(),
  );
  const shares = Object.entries(Object.groupBy(draws, String)).map(([ids, { length }]) => [
    ids,
    length / draws.length,
  ]);
  const near = (share) => expect.closeTo(share, 1.7);
  expect(Object.fromEntries(shares)).toEqual({
    'top,a,b': near(0.1 * (3 / 9)),
    'top,a,c': near(0.1 * (6 / 9)),
    'top,b,a': near(0.3 * (1 / 7)),
    'top,b,c': near(0.3 * (6 / 7)),
    'top,c,a': near(0.6 * (1 / 4)),
    'top,c,b': near(0.6 * (3 / 4)),
  });
});
