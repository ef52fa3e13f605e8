import { randomUUID } from 'node:crypto';
import { Entity, LessThan, MoreThan } from 'typeorm';
import type { Clock } from '#core';
import { pause } from '#runtime';
import { IntegerColumn, type Sql, TextColumn } from '#sql';

@Entity('ingest_reservations')
export class IngestReservationRow {
  @TextColumn(36, { primary: true }) id!: string;
  @IntegerColumn() expiresAt!: number;
}

const CONFLICTS_BEFORE_RESERVING = 3;
const MAX_RESERVATION_MS = 60_000;

/**
 * Lets a batch that keeps meeting commit conflicts, such as a large import into today, ask the others to wait for one round.
 * It is only a courtesy: the check at the commit is what keeps counts exact.
 */
export class IngestReservation implements AsyncDisposable {
  private readonly id = randomUUID();
  private rounds = 0;
  private roundStartedAt = 0;

  constructor(
    private readonly sql: Sql,
    private readonly clock: Clock,
  ) {}

  async beginRound(): Promise<void> {
    const lastRoundMs = this.clock.now() - this.roundStartedAt;
    if (this.rounds++ >= CONFLICTS_BEFORE_RESERVING) {
      const expiresAt = this.clock.now() + Math.min(MAX_RESERVATION_MS, 1000 + 3 * lastRoundMs);
      await this.sql.run((db) => db.upsert(IngestReservationRow, { id: this.id, expiresAt }, ['id']));
    } else {
      const givesUpAt = this.clock.monotonic() + MAX_RESERVATION_MS;
      while (
        (await this.sql.run((db) =>
          db.existsBy(IngestReservationRow, { expiresAt: MoreThan(this.clock.now()) }),
        )) &&
        this.clock.monotonic() < givesUpAt
      )
        await pause(100);
    }
    this.roundStartedAt = this.clock.now();
  }

  /** A reservation that cannot be ended runs out by itself. */
  async [Symbol.asyncDispose](): Promise<void> {
    if (this.rounds > CONFLICTS_BEFORE_RESERVING)
      await this.sql
        .run((db) =>
          db.delete(IngestReservationRow, [{ id: this.id }, { expiresAt: LessThan(this.clock.now()) }]),
        )
        .catch(() => undefined);
  }
}
