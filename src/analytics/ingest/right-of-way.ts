import type { Clock } from '#core';
import { type Sql, currentValue, pause, setValue } from '#platform';

const RESERVED_UNTIL = 'events-reserved-until';
const LOSSES_BEFORE_RESERVING = 3;
const MAX_RESERVATION_MS = 60_000;

/**
 * Lets a batch that keeps being overtaken, such as a large import into today, ask the others to wait for one round.
 * It is only a courtesy: the check at the commit is what keeps counts exact.
 */
export class RightOfWay implements AsyncDisposable {
  private rounds = 0;
  private roundStartedAt = 0;

  constructor(
    private readonly sql: Sql,
    private readonly clock: Clock,
  ) {}

  async beginRound(): Promise<void> {
    const lastRoundMs = this.clock.now() - this.roundStartedAt;
    if (this.rounds++ >= LOSSES_BEFORE_RESERVING) {
      const until = this.clock.now() + Math.min(MAX_RESERVATION_MS, 1000 + 3 * lastRoundMs);
      await this.sql.run((db) => setValue(db, RESERVED_UNTIL, until));
    } else {
      const givesUpAt = this.clock.monotonic() + MAX_RESERVATION_MS;
      while (
        (await this.sql.run((db) => currentValue(db, RESERVED_UNTIL))) > this.clock.now() &&
        this.clock.monotonic() < givesUpAt
      )
        await pause(100);
    }
    this.roundStartedAt = this.clock.now();
  }

  /** A reservation that cannot be ended runs out by itself. */
  async [Symbol.asyncDispose](): Promise<void> {
    if (this.rounds > LOSSES_BEFORE_RESERVING)
      await this.sql.run((db) => setValue(db, RESERVED_UNTIL, 0)).catch(() => undefined);
  }
}
