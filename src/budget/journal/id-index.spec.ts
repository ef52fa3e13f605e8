import { IdIndex } from './id-index.js';

test('the index finds every id across its segments, and forgets whole old ones', () => {
  const index = new IdIndex(1, 256);
  const sequences = Array.from({ length: 1000 }, (_, number) => number + 1);
  for (const sequence of sequences) index.add('c', `id-${sequence}`, sequence, sequence);
  const found = () =>
    sequences.filter((sequence) => index.candidates('c', `id-${sequence}`).includes(sequence));
  expect([found(), index.candidates('other', 'id-1')]).toEqual([sequences, []]);
  index.forgetBefore(500);
  expect(found()).toEqual(sequences.slice(446));
});

test('the index gives exact sequences across gaps of any length', () => {
  const index = new IdIndex(1);
  const sequences = [1, 1_800_000, 2 ** 21 + 1, 2 ** 40, 2 ** 40 + 1];
  for (const sequence of sequences) index.add('c', `id-${sequence}`, sequence, 0);
  expect(sequences.flatMap((sequence) => index.candidates('c', `id-${sequence}`))).toEqual(sequences);
});
