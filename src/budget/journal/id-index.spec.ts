import { IdIndex } from './id-index.js';

test('the index finds every id across its segments, and forgets whole old ones', () => {
  const index = new IdIndex(1, 256);
  const sequences = Array.from({ length: 1000 }, (_, number) => number + 1);
  for (const sequence of sequences) index.add('c', `id-${sequence}`, sequence, sequence);
  const found = () =>
    sequences.filter((sequence) => index.candidates('c', `id-${sequence}`).includes(sequence));
  expect([found(), index.candidates('other', 'id-1')]).toEqual([sequences, []]);
  index.forgetBefore(500);
  expect(found()).toEqual(sequences.slice(410));
});
