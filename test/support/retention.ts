/** Retention believes a clock that has jumped ahead after a day of work. Call this while no worker runs, to skip that day. */
export function believeClock(stack) {
  return stack.sql("UPDATE counters SET value = 24 WHERE name = 'hours-of-doubted-clock'");
}
