import { Injectable } from '@nestjs/common';
import { IsNull, Not } from 'typeorm';
import { Queues, Settings, Sql, pause, waitAtMost } from '#platform';
import { EVENT_QUEUE } from '../events/event-publisher.js';
import { EventFileRow } from '../files/file-rows.js';

const PATIENCE_MS = 3000;
const POLL_MS = 50;

/** The events that have been accepted and do not show yet, in panels or in users' activity. */
@Injectable()
export class Backlog {
  constructor(
    private readonly queues: Queues,
    private readonly sql: Sql,
    private readonly settings: Settings,
  ) {}

  /** Gives this instance's own workers a moment to clear it. It promises nothing: others may be adding to it. */
  async letClear(): Promise<void> {
    if (this.settings.runsWorkers) await waitAtMost(this.poll(AbortSignal.timeout(PATIENCE_MS)), PATIENCE_MS);
  }

  private async poll(deadline: AbortSignal): Promise<void> {
    while (!deadline.aborted && (await this.queues.depth(EVENT_QUEUE)) > 0) await pause(POLL_MS);
    const isCopying = (): Promise<boolean> =>
      this.sql.run((db) => db.existsBy(EventFileRow, { activityFrom: Not(IsNull()) }));
    while (!deadline.aborted && (await isCopying())) await pause(POLL_MS);
  }
}
