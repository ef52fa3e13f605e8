import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Not } from 'typeorm';
import { Clock, HOUR_MS } from '#core';
import { Log, Metrics, TaskRunner } from '#runtime';
import { Sql, believedTime, noteTime } from '#sql';
import { EventPublisher } from '../intake/event-publisher.js';
import { SenderRow } from './sender-rows.js';

const READ_MS = 1000;
/** The last reading of a killed instance's clock would hold time still, so it counts for only so many reads. */
const SILENT_READS = 5;

interface Reading {
  readonly clockMs: number | null;
  readonly silentReads: number;
}

/** The time by the slowest clock among the running instances. No day ends while one of them can still spend on it. */
@Injectable()
export class FleetClock implements OnApplicationBootstrap {
  private readings = new Map<string, Reading>();

  constructor(
    private readonly publisher: EventPublisher,
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly clock: Clock,
    private readonly log: Log,
    metrics: Metrics,
  ) {
    metrics.observedGauge(
      'clock_lead_seconds',
      "How far this instance's clock is ahead of the slowest one's last reading.",
      () => (clock.now() - this.now()) / 1000,
    );
  }

  async onApplicationBootstrap(): Promise<void> {
    await this.tasks.every({ name: 'read-clocks', intervalMs: READ_MS }, () => this.read()).ended;
    this.tasks.onOneWorker({ name: 'note-time', intervalMs: HOUR_MS }, async (lease) => {
      if (!(await lease.commit((db) => noteTime(db, this.now()))))
        this.log.warn(
          {},
          'the clocks have jumped ahead, or no worker ran for hours, so retention waits for a day',
        );
    });
  }

  now(): number {
    const running = [...this.readings.values()].filter(({ silentReads }) => silentReads < SILENT_READS);
    return Math.min(this.clock.now(), ...running.map(({ clockMs }) => clockMs ?? Infinity));
  }

  /** For deleting what is old, which cannot be undone. It reads the clocks afresh, and does not follow a jump at once. */
  async readNow(): Promise<number> {
    await this.read();
    return this.sql.run((db) => believedTime(db, this.now()));
  }

  private async read(): Promise<void> {
    const others = await this.sql.run((db) =>
      db.find(SenderRow, {
        select: { id: true, clockMs: true },
        where: { id: Not(this.publisher.senderId) },
      }),
    );
    this.readings = new Map(
      others.map(({ id, clockMs }) => {
        const last = this.readings.get(id);
        return [id, { clockMs, silentReads: last?.clockMs === clockMs ? last.silentReads + 1 : 0 }];
      }),
    );
  }
}
