const LINGER_MS = 4;
/** With no arrival for this long, the callers are few, or all of them are waiting for their answers. */
const QUIET_MS = 3;
const PAUSE_MS = 100;

/**
 * Decides how long a group of spends waits for more. A commit costs as much processor time as several spends, so under
 * a steady stream it pays to gather. A wait that ends in silence has only delayed its callers, and pauses the waiting.
 * Times are by the monotonic clock.
 */
export class Linger {
  private lastArrivalAt = -Infinity;
  private pausedUntil = -Infinity;

  noteArrival(nowMs: number): void {
    // The first spend after a lull has nothing to wait for.
    if (nowMs - this.lastArrivalAt > PAUSE_MS) this.pausedUntil = nowMs + PAUSE_MS;
    this.lastArrivalAt = nowMs;
  }

  delayMs(nowMs: number): number {
    return nowMs < this.pausedUntil ? 0 : LINGER_MS;
  }

  noteEndOfWait(nowMs: number): void {
    if (nowMs - this.lastArrivalAt >= QUIET_MS) this.pausedUntil = nowMs + PAUSE_MS;
  }
}
