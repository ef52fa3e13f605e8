/** Retention believes a clock that has jumped ahead after a day of work. Call this after the jump, to skip that day. */
export function believeClock(stack) {
  return stack.sql("UPDATE counters SET value = 24 WHERE name = 'hours-of-doubted-clock'");
}
