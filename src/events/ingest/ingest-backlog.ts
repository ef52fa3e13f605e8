import { Injectable } from '@nestjs/common';
import { In } from 'typeorm';
import { QueueClient } from '#aws';
import { Settings, pause, waitAtMost } from '#runtime';
import { Sql } from '#sql';
import { UnreadFileRow } from '../consumers/unread-files.js';
import { EVENT_QUEUE } from '../intake/event-publisher.js';

const MAX_WAIT_MS = 3000;
const POLL_MS = 50;

/** The events that have been accepted and do not show yet, in panels, the ledger or users' activity. */
@Injectable()
export class IngestBacklog {
  constructor(
    private readonly queues: QueueClient,
    private readonly sql: Sql,
    private readonly settings: Settings,
  ) {}

  /** Gives this instance's own workers a moment to clear it. It promises nothing: others may be adding to it. */
  async waitUntilEmpty(): Promise<void> {
    if (this.settings.runsWorkers) await waitAtMost(this.poll(AbortSignal.timeout(MAX_WAIT_MS)), MAX_WAIT_MS);
  }

  private async poll(deadline: AbortSignal): Promise<void> {
    while (!deadline.aborted && (await this.queues.depth(EVENT_QUEUE)) > 0) await pause(POLL_MS);
    const isCopying = (): Promise<boolean> =>
      this.sql.run((db) => db.existsBy(UnreadFileRow, { consumer: In(['activity', 'ledger']), failures: 0 }));
    while (!deadline.aborted && (await isCopying())) await pause(POLL_MS);
  }
}
