import { EventEmitter } from 'node:events';
import { Injectable } from '@nestjs/common';
import { type EntityManager, type FindOptionsWhere, In, LessThanOrEqual, MoreThan } from 'typeorm';
import { ConsumerRunner, QueueClient } from '#aws';
import { Clock, HOUR_MS, MINUTE_MS, ProblemType } from '#core';
import { type Lease, Settings } from '#runtime';
import { ROWS_PER_STATEMENT, Sql, hasRow, insertOrIncrement } from '#sql';
import { type JobKind, type TransactionHook, formatVersionOf } from './job-kind.js';
import type { Job } from './job-queries.js';
import { JobLaneRow, JobRow, UNDER_WAY, UNFINISHED } from './job-row.js';

export const TOO_MANY_WAITING = new ProblemType(429, 'too_many_waiting', 'Too many jobs are waiting already');

/** No job rests this long, so a later `dueAt` was set by a clock that ran ahead. */
const MAX_REST_MS = HOUR_MS;

export interface Submission<Input, State> {
  readonly id: string;
  readonly lane: string;
  readonly input: Input;
  readonly state: State;
}

export type Ending = Pick<JobRow, 'status'> & Partial<Pick<JobRow, 'state' | 'progress' | 'error'>>;

/** Admits jobs to their lanes, ends them, and keeps their messages coming. */
@Injectable()
export class JobService {
  /** Emits a job's id when this instance has ended it, so that local work stops without waiting for a heartbeat. */
  readonly endings = new EventEmitter();

  constructor(
    private readonly sql: Sql,
    private readonly queues: QueueClient,
    private readonly consumers: ConsumerRunner,
    private readonly clock: Clock,
    private readonly settings: Settings,
  ) {}

  /** The job is accepted once its row is stored, whether or not SQS is there. */
  async submit<Input extends object, State extends object>(
    kind: JobKind<Input, State>,
    submission: Submission<Input, State>,
    hook?: (db: EntityManager, job: Job) => Promise<unknown>,
  ): Promise<Job<Input, State>> {
    const { lane } = submission;
    const { job, promoted } = await this.sql.transaction(async (db) => {
      const row: JobRow<Input, State> = {
        ...submission,
        kind: kind.name,
        formatVersion: formatVersionOf(kind),
        position: await lockLane(db, kind, lane),
        status: 'waiting',
        progress: 0,
        error: null,
        runs: 0,
        attempts: 0,
        mustFinish: false,
        dueAt: null,
        isSent: false,
        createdAt: this.clock.now(),
        finishedAt: null,
      };
      await hook?.(db, row);
      if ((await db.countBy(JobRow, { kind: kind.name, lane, status: 'waiting' })) >= kind.waitingLimit) {
        throw TOO_MANY_WAITING.because(`${kind.waitingLimit} are waiting. Try again when some have ended.`);
      }
      await db.insert<JobRow>(JobRow, row);
      return { job: row, promoted: await this.promote(db, kind, lane) };
    });
    this.notify(kind, promoted);
    if (promoted.includes(job.id)) job.status = 'queued';
    return job;
  }

  /** Ends a job, and lets the next in its lane start. False if it had ended already. A worker passes its lease. */
  async end(
    kind: JobKind,
    { id, lane, lease }: { readonly id: string; readonly lane: string; readonly lease?: Lease },
    ending: Ending,
    hook?: TransactionHook,
  ): Promise<boolean> {
    const change = async (db: EntityManager): Promise<string[] | undefined> => {
      await lockLane(db, kind, lane);
      const { affected } = await db.update(
        JobRow,
        { id, lane, kind: kind.name, status: In(UNFINISHED) },
        { ...ending, dueAt: null, finishedAt: this.clock.now() },
      );
      if (affected !== 1) return undefined;
      await hook?.(db);
      return this.promote(db, kind, lane);
    };
    const promoted = await (lease ? lease.commit(change) : this.sql.transaction(change));
    if (promoted === undefined) return false;
    this.endings.emit(id);
    this.notify(kind, promoted);
    return true;
  }

  /** Ends a job's rest early, since what it waits for has happened. */
  async wake(kind: JobKind, id: string): Promise<void> {
    const sent = { isSent: true, dueAt: this.clock.now() + this.resendMs };
    await this.sql.run((db) => db.update(JobRow, { id, status: In(UNDER_WAY) }, sent));
    this.notify(kind, [id]);
  }

  /**
   * Sends a message for each job whose rest is over or whose worker has gone silent. A job whose message was sent and
   * has not come gets another only if its queue is idle: in a backlog, repeats would lengthen the backlog. There only
   * the most overdue job gets one, so that a lost message is replaced even if the backlog never ends.
   */
  async resendDue(kinds: readonly JobKind[]): Promise<void> {
    const now = this.clock.now();
    const times = [now, now + MAX_REST_MS];
    if (!(await this.sql.run((db) => hasRow(db, 'jobs WHERE dueAt <= ? OR dueAt > ?', times)))) return;
    const { idle = [], busy = [] } = Object.groupBy(kinds, ({ name }) =>
      this.consumers.isIdle(name) ? 'idle' : 'busy',
    );
    const unsent = busy.map((kind) => ({ ...readableBy(kind), isSent: false }));
    await this.sendDue([...idle.map(readableBy), ...unsent], ROWS_PER_STATEMENT);
    await this.sendDue(busy.map(readableBy), 1);
  }

  private async sendDue(anyOf: readonly FindOptionsWhere<JobRow>[], limit: number): Promise<void> {
    if (anyOf.length === 0) return;
    const now = this.clock.now();
    const times = [LessThanOrEqual(now), MoreThan(now + MAX_REST_MS)];
    const due = await this.sql.run((db) =>
      db.find(JobRow, {
        select: { id: true, kind: true, dueAt: true, createdAt: true },
        where: anyOf.flatMap((where) => times.map((dueAt) => ({ ...where, dueAt }))),
        order: { dueAt: 'ASC' },
        take: limit,
      }),
    );
    for (const { id, kind, dueAt, createdAt } of due) {
      await this.queues.send(kind, [{ id }]);
      // Less often for an old job, whose messages may be going to workers that cannot run it.
      const delayMs = Math.min(MINUTE_MS, Math.max(this.resendMs, (now - createdAt) / 4));
      const sent = { isSent: true, dueAt: Math.round(now + delayMs) };
      await this.sql.run((db) => db.update(JobRow, { id, dueAt }, sent));
    }
  }

  /** If the messages are lost, `resendDue` sends others. */
  private notify(kind: JobKind, ids: readonly string[]): void {
    this.queues
      .send(
        kind.name,
        ids.map((id) => ({ id })),
      )
      .catch(() => undefined);
  }

  private get resendMs(): number {
    return Math.min(5000, this.settings.jobLeaseMs);
  }

  private async promote(
    db: EntityManager,
    { name: kind, laneLimit }: JobKind,
    lane: string,
  ): Promise<string[]> {
    const room = laneLimit - (await db.countBy(JobRow, { kind, lane, status: In(UNDER_WAY) }));
    if (room <= 0) return [];
    const oldest = await db.find(JobRow, {
      select: { id: true },
      where: { kind, lane, status: 'waiting' },
      order: { position: 'ASC' },
      take: room,
    });
    const ids = oldest.map(({ id }) => id);
    if (ids.length > 0)
      await db.update(JobRow, ids, {
        status: 'queued',
        isSent: true,
        dueAt: this.clock.now() + this.resendMs,
      });
    return ids;
  }
}

/** The jobs that this release can work on. Any other is left as it is, for a newer instance. */
export function readableBy(kind: JobKind): FindOptionsWhere<JobRow> {
  return { kind: kind.name, formatVersion: LessThanOrEqual(formatVersionOf(kind)) };
}

/** Holds off the lane's other submissions and endings until the transaction ends, and answers a new position. */
async function lockLane(db: EntityManager, { name: kind }: JobKind, lane: string): Promise<number> {
  await insertOrIncrement(db, JobLaneRow, { kind, lane }, 'lastPosition');
  return (await db.findOneByOrFail(JobLaneRow, { kind, lane })).lastPosition;
}
