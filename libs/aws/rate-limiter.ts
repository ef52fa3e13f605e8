/** Unused allowance is kept this long, to make up for a slow reply without passing the ceiling for long. */
const BURST_MS = 100;

/** Spaces writes out to a ceiling. */
export class RateLimiter {
  private nextFreeMs = -Infinity;

  constructor(private readonly writesPerSecond: number) {}

  /** Reserves room for the writes, and answers how long to wait before making them. */
  reserve(writes: number, nowMs: number): number {
    const startMs = Math.max(this.nextFreeMs, nowMs - BURST_MS);
    this.nextFreeMs = startMs + (writes * 1000) / this.writesPerSecond;
    return Math.max(0, startMs - nowMs);
  }
}
