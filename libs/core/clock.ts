/** The only source of time, so that tests and simulations can supply their own. */
export abstract class Clock {
  /** Milliseconds since the epoch. It may jump, and instances may disagree. */
  abstract now(): number;

  /** Milliseconds since an arbitrary origin. It never goes back. */
  abstract monotonic(): number;
}
