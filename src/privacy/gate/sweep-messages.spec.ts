import { firstDelaySeconds, nextDelaySeconds } from './sweep-messages.js';

function delaysFrom(waited: number): number[] {
  const delay = nextDelaySeconds(waited);
  return delay === undefined ? [] : [delay, ...delaysFrom(waited + delay)];
}

test.each([
  [1, 11],
  [10_000, 4],
])('%d erased users are swept %d times, the last after 20 minutes', (users, sweeps) => {
  const first = firstDelaySeconds(users);
  const delays = [first, ...delaysFrom(first)];
  expect(delays).toHaveLength(sweeps);
  expect(delays.reduce((sum, delay) => sum + delay)).toBe(1200);
  expect(Math.max(...delays)).toBeLessThanOrEqual(900);
});
