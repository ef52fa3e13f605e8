import { RateLimiter } from './rate-limiter.js';

test('writes keep to the ceiling, and a long rest saves up no more than a tenth of a second', () => {
  const pace = new RateLimiter(1000);
  const waitsAt = (nowMs) => Array.from({ length: 45 }, () => pace.reserve(25, nowMs));
  for (const waits of [waitsAt(0), waitsAt(60_000)]) {
    expect([waits.filter((ms) => ms === 0).length, waits.at(-1)]).toEqual([5, 1000]);
  }
});
