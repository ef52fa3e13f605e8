import { Injectable, type OnApplicationBootstrap, type OnApplicationShutdown } from '@nestjs/common';
import { type EntityManager, In } from 'typeorm';
import { Clock } from '#core';
import { Settings, TaskRunner, coalesce, pause, waitAtMost } from '#runtime';
import { Sql } from '#sql';
import { UnreadFileRow } from '../consumers/unread-files.js';
import { EventPublisher } from '../intake/event-publisher.js';
import { SenderRow, addSender, changeSender, expectUntrackedMessages } from './sender-rows.js';
import { completeThrough } from './number-ranges.js';
import { EVERY_MARK, type SenderReport, withArrivals, withReport } from './sender.js';
import { forgetPassedMarks, latestMark } from './watermark.js';

const HEARTBEAT_MS = 1000;
/** A heartbeat goes out without a new report if the queue is slower than this. */
const REPORT_WAIT_MS = 500;
/** Well short of the time after which workers give a silent sender up. */
const UNHEARD_MS = 3 * HEARTBEAT_MS;
const FLUSH_WAIT_MS = 3000;
/** The consumers of event files whose work a flush promises to show. */
const FLUSHED_CONSUMERS = ['activity', 'ledger'];
const POLL_MS = 50;

/** Accepted events that wait on this instance to be sent to the queue. */
export interface Outbox {
  readonly journal: string;
  /** Sends all that it held when it was called. */
  drain(): Promise<void>;
}

/** This instance's part in the watermark: every second it tells SQL that it is alive, and what it has sent. */
@Injectable()
export class SenderReporter implements OnApplicationBootstrap, OnApplicationShutdown {
  private outbox: Outbox | undefined;
  private latest: SenderReport = { mark: 0, lastMessage: 0 };
  private mark = 0;
  private reportedAt = 0;

  constructor(
    private readonly publisher: EventPublisher,
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  /** Whether SQL has not heard from this instance lately, in which case the watermark may not be following its messages. */
  get isUnheard(): boolean {
    return this.clock.monotonic() - this.reportedAt > UNHEARD_MS;
  }

  /** Call it while the modules start. */
  register(outbox: Outbox): void {
    this.outbox = outbox;
  }

  /** The first heartbeat comes before the first request, so that nothing is accepted which the watermark would miss. */
  async onApplicationBootstrap(): Promise<void> {
    await this.tasks.every({ name: 'report-sent-events', intervalMs: HEARTBEAT_MS }, this.report).ended;
  }

  /** If this fails, the workers find the instance silent, as if it had been killed. */
  async onApplicationShutdown(): Promise<void> {
    this.mark = EVERY_MARK;
    await waitAtMost(this.report(), 2 * REPORT_WAIT_MS);
  }

  /** Gives this instance's own workers a moment to ingest and read what has been reported as sent. It promises nothing. */
  async waitForIngestion(): Promise<void> {
    const deadline = AbortSignal.timeout(FLUSH_WAIT_MS);
    const waitWhile = async (isBusy: (db: EntityManager) => Promise<boolean>): Promise<void> => {
      while (!deadline.aborted && (await this.sql.run(isBusy))) await pause(POLL_MS);
    };
    const wait = async (): Promise<void> => {
      await this.report();
      if (!this.settings.runsWorkers) return;
      const senders = await this.sql.run((db) => db.find(SenderRow));
      const sent = new Map(senders.map(({ id, pending }) => [id, pending.at(-1)?.lastMessage ?? 0]));
      await waitWhile(async (db) =>
        (await db.find(SenderRow)).some(({ id, arrived }) => completeThrough(arrived) < (sent.get(id) ?? 0)),
      );
      await waitWhile((db) => db.existsBy(UnreadFileRow, { consumer: In(FLUSHED_CONSUMERS), failures: 0 }));
    };
    await waitAtMost(wait(), FLUSH_WAIT_MS);
  }

  private readonly report = coalesce(async () => {
    const { senderId, numbers } = this.publisher;
    const mark = await this.sql.run(latestMark);
    this.mark = Math.max(this.mark, mark);
    await waitAtMost(this.prepareReport(), REPORT_WAIT_MS);
    const latest = this.latest;
    const { failed } = numbers;
    const heartbeat = (db: EntityManager): Promise<boolean> =>
      changeSender(db, senderId, (sender) => ({
        ...withReport(sender, latest, failed),
        heartbeats: sender.heartbeats + 1,
        clockMs: latest.mark === EVERY_MARK ? null : this.clock.now(),
      }));
    if (!(await this.sql.run(heartbeat, { synced: false })))
      await this.sql.transaction((db) => this.join(db).then(() => heartbeat(db)));
    numbers.forgetFailed(failed);
    this.reportedAt = this.clock.monotonic();
  });

  private readonly prepareReport = coalesce(async () => {
    const { mark } = this;
    await this.outbox?.drain();
    this.latest = { mark, lastMessage: await this.publisher.numbers.lastSettled() };
  });

  /** At the start, and after the workers have given this instance up. Nobody has recorded its messages meanwhile. */
  private async join(db: EntityManager): Promise<void> {
    const { senderId, numbers } = this.publisher;
    await addSender(db, senderId, this.outbox?.journal ?? null);
    await forgetPassedMarks(db);
    if (numbers.last === 0) return;
    await changeSender(db, senderId, (sender) => withArrivals(sender, [[1, numbers.last]]));
    await expectUntrackedMessages(db);
  }
}
