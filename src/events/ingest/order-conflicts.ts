import { hash } from 'node:crypto';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { Counter } from 'prom-client';
import { Entity, type EntityManager, Index, LessThan } from 'typeorm';
import { Clock, DAY_MS, HOUR_MS, type Micros, timeKey } from '#core';
import { Metrics, TaskRunner } from '#runtime';
import { IntegerColumn, MicrosColumn, Sql, TextColumn, insertIfAbsent } from '#sql';
import type { FoundConflict } from './repeats.js';

const KEPT_MS = 35 * DAY_MS;

@Entity('order_conflicts')
@Index('order_conflicts_by_age', ['foundAt'])
export class OrderConflictRow {
  /** The dropped event's time, and a hash of the rest, so that its retry adds no row. */
  @TextColumn(48, { primary: true }) position!: string;
  @TextColumn(255) orderId!: string;
  @TextColumn(16) type!: string;
  @MicrosColumn() kept!: Micros;
  @MicrosColumn() dropped!: Micros;
  @IntegerColumn() foundAt!: number;
}

/** The orders that were dropped as repeats although their values differed, for a person to look into. */
@Injectable()
export class OrderConflicts implements OnApplicationBootstrap {
  readonly found: Counter;

  constructor(
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly clock: Clock,
    metrics: Metrics,
  ) {
    this.found = metrics.counter(
      'order_conflicts_total',
      'Orders that were dropped as repeats of an id, although their values differed.',
    );
  }

  onApplicationBootstrap(): void {
    this.tasks.onOneWorker({ name: 'forget-order-conflicts', intervalMs: 6 * HOUR_MS }, (lease) =>
      lease.commit((db) => db.delete(OrderConflictRow, { foundAt: LessThan(this.clock.now() - KEPT_MS) })),
    );
  }

  record(db: EntityManager, conflicts: readonly FoundConflict[]): Promise<void> {
    const foundAt = this.clock.now();
    const rows = conflicts.map(({ id, type, at, kept, dropped }) => {
      const position = timeKey(Number(at), hash('md5', `${type} ${kept} ${dropped} ${id}`));
      return { position, orderId: id.slice(0, 255).toWellFormed(), type, kept, dropped, foundAt };
    });
    return insertIfAbsent(db, OrderConflictRow, rows);
  }

  /** Newest first. `before` is the position of the last one seen. */
  list(count: number, before: string): Promise<OrderConflictRow[]> {
    return this.sql.run((db) =>
      db
        .createQueryBuilder(OrderConflictRow, 'c')
        .where('c.position < :before AND c.foundAt >= :since', { before, since: this.clock.now() - KEPT_MS })
        .orderBy('c.position', 'DESC')
        .limit(count)
        .getMany(),
    );
  }
}
