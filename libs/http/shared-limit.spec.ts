import { SharedLimit } from './shared-limit.js';

function takeAll(limit, holder) {
  let taken = 0;
  while (limit.take(holder, 1)) taken++;
  return taken;
}

test('each holder leaves a quarter of what it found', () => {
  const limit = new SharedLimit(64);
  expect(['a', 'b', 'c'].map((holder) => takeAll(limit, holder))).toEqual([48, 12, 3]);
});

test('a refusal takes nothing, and what is released can be taken again', () => {
  const limit = new SharedLimit(64);
  expect([limit.take('a', 49), limit.take('a', 48)]).toEqual([false, true]);
  limit.release('a', 48);
  expect(takeAll(limit, 'b')).toBe(48);
});
