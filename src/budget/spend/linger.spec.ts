import { Linger } from './linger.js';

function afterStream(untilMs) {
  const linger = new Linger();
  for (let nowMs = 0; nowMs <= untilMs; nowMs++) linger.noteArrival(nowMs);
  return linger;
}

test('a lone spend is not held back, and a steady stream is gathered', () => {
  expect(afterStream(0).delayMs(0)).toBe(0);
  const linger = afterStream(500);
  linger.noteEndOfWait(500);
  expect(linger.delayMs(500)).toBeGreaterThan(0);
});

test('a wait that ends in silence pauses the waiting for a while', () => {
  const linger = afterStream(500);
  linger.noteEndOfWait(504);
  expect([linger.delayMs(505), linger.delayMs(605) > 0]).toEqual([0, true]);
});
