import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { QueueClient } from '#aws';
import { Log, Metrics, Settings, TaskRunner } from '#runtime';
import { Sql } from '#sql';
import { DEAD_LETTER_QUEUE, EVENT_QUEUE } from '../intake/event-publisher.js';
import { type SenderCheck, checkSenders, isGivenUp, resumeChecks } from './giving-up.js';
import { SenderRow, changeSender } from './sender-rows.js';
import { EVERY_MARK, withArrivals } from './sender.js';

/** The embedded queue's counts are exact, so there is no lag to wait out. */
const EMBEDDED_CHECK_MS = 2000;

/** Lets the watermark go on past senders that have died, and past messages that the queue has lost. */
@Injectable()
export class SenderWatch implements OnApplicationBootstrap {
  private checks: readonly SenderCheck<SenderRow>[] | undefined;

  constructor(
    private readonly queues: QueueClient,
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly settings: Settings,
    private readonly log: Log,
    metrics: Metrics,
  ) {
    metrics.observedGauge(
      'watermark_stalled_senders',
      'Instances that hold up the watermark: they are silent, or a message of theirs is missing.',
      () => this.checks?.filter(({ isStalled }) => isStalled).length ?? 0,
    );
  }

  onApplicationBootstrap(): void {
    const intervalMs = this.settings.externalStores ? this.settings.jobLeaseMs : EMBEDDED_CHECK_MS;
    this.tasks.onWorkers({ name: 'check-senders', intervalMs }, () => this.check());
  }

  private async check(): Promise<void> {
    try {
      const rows = await this.sql.run((db) => db.find(SenderRow));
      const events = await this.queues.depth(EVENT_QUEUE);
      const deadLetters = await this.queues.depth(DEAD_LETTER_QUEUE);
      this.checks = this.checks
        ? checkSenders(this.checks, rows, { events, deadLetters })
        : resumeChecks(rows);
    } catch (error) {
      // Nothing is known of the queue meanwhile, so the count starts again.
      this.checks = [];
      throw error;
    }
    for (const check of this.checks) {
      const { sender, isSilent, stalledChecks } = check;
      const { id, passedMark, revision } = sender;
      if (passedMark === EVERY_MARK) await this.sql.run((db) => db.delete(SenderRow, { id }));
      else if (isGivenUp(check)) await this.giveUp(check);
      else if (isSilent && stalledChecks !== sender.stalledChecks)
        await this.sql.run((db) => db.update(SenderRow, { id, revision }, { stalledChecks }));
    }
  }

  private async giveUp({ sender: { id, heartbeats, pending }, isSilent }: SenderCheck): Promise<void> {
    const lastMissing = pending[0]?.lastMessage ?? 0;
    if (isSilent) await this.sql.run((db) => db.delete(SenderRow, { id, heartbeats }));
    else await this.sql.run((db) => changeSender(db, id, (row) => withArrivals(row, [[1, lastMissing]])));
    if (lastMissing > 0)
      this.log.error({ sender: id }, 'the event queue has lost messages that were sent to it');
  }
}
