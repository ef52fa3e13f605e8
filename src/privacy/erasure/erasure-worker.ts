import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { type EntityManager, In, IsNull, Not } from 'typeorm';
import { DamagedFileError, DamagedFiles } from '#catalog';
import { Clock, DAY_MS, HOUR_MS, MINUTE_MS, chunk } from '#core';
import { type JobKind, JobRunner, JobService, type RunningJob, unfinishedJobsOfKind } from '#jobs';
import { type Lease, TaskRunner } from '#runtime';
import { ROWS_PER_STATEMENT, Sql, hasRow } from '#sql';
import { ErasureGate } from '../gate/erasure-gate.js';
import { LateWriteSweeper } from '../gate/late-write-sweeper.js';
import {
  ErasurePassRow,
  UNENDED,
  addTombstones,
  countHour,
  endPass,
  forgetPass,
  hashSubject,
  unendedPassIds,
} from '../gate/tombstones.js';
import { type Erasure, type Findings, PersonalDataRegistry } from '../personal-data.js';
import { ERASURES, ErasureRow, NOTHING_FOUND, withFindings } from './erasure-row.js';

const MAX_USERS_PER_PASS = 10_000;
const RETRY_MS = 1000;
/** A pass that has to search every file again first rests for this many times as long as its last try took. */
const REST_FACTOR = 5;
/** A pass waits no longer than this for a backlog. What arrives later is stored without its user all the same. */
const ARRIVAL_WAIT_MS = 5000;
/** Requests that keep coming join a pass for this long. A second pass would rewrite the same files again. */
const GATHER_MS = 20_000;

interface PassState {
  readonly startedAt?: number;
  /** The names of the stores that are done. */
  readonly erasedParts: readonly string[];
  /** Earlier passes that made way for others, and that this one finishes. */
  readonly resumedPassIds?: readonly string[];
  /** It has erased all that it can while a file is damaged. */
  readonly isHeldUp?: boolean;
}

type Outcome = 'done' | 'waiting' | 'held_up';
type PassJob = RunningJob<object, PassState>;

/**
 * Erases all the users who are waiting in one pass, since each pass has to search every file. One job runs at a time.
 * If a damaged file holds it up, it makes way for the next users: the job ends, and a later one finishes its pass.
 */
@Injectable()
export class ErasureWorker implements JobKind<object, PassState>, OnApplicationBootstrap {
  readonly name = ERASURES;
  readonly laneLimit = 1;
  readonly waitingLimit = 10;
  readonly slots = 1;
  readonly retention = { keepMs: DAY_MS };
  readonly adviceOnFailure = 'The next pass takes its users.';

  constructor(
    private readonly registry: PersonalDataRegistry,
    private readonly gate: ErasureGate,
    private readonly sweeper: LateWriteSweeper,
    private readonly damaged: DamagedFiles,
    private readonly jobs: JobService,
    private readonly runner: JobRunner,
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly clock: Clock,
  ) {}

  onApplicationBootstrap(): void {
    this.runner.start(this);
    const hasWork = (): Promise<boolean> =>
      this.sql.run(
        async (db) => (await isAnyWaiting(db)) || hasRow(db, `erasure_passes WHERE erasedUntil = ${UNENDED}`),
      );
    this.tasks.onOneWorker({ name: 'plan-erasures', intervalMs: 1000, hasWork }, () => this.planPass());
    this.tasks.onOneWorker({ name: 'expire-tombstones', intervalMs: HOUR_MS }, (lease) =>
      this.expireTombstones(lease),
    );
  }

  async run(job: PassJob): Promise<void> {
    const { id: passId, signal } = job;
    if (job.state.isHeldUp && (await this.sql.run(isAnyWaiting))) return job.finish(job.state);
    const startedAt = job.state.startedAt ?? (await this.begin(job));
    const passIds = [passId, ...(job.state.resumedPassIds ?? [])];
    const rows = await this.sql.run((db) => db.findBy(ErasureRow, { passId: In(passIds) }));
    const userIds = userIdsOf(rows);
    const erasedUntil = new Map(userIds.map((userId) => [userId, UNENDED]));
    const began = this.clock.monotonic();
    const keepingOptOuts = new Set(userIds);
    for (const { userId, keepsOptOuts } of rows) if (!keepsOptOuts) keepingOptOuts.delete(userId ?? '');
    const report: Erasure['report'] = (findings) => this.record(rows, findings);
    const outcome = await this.eraseStores(job, {
      passId,
      userIds,
      erasedUntil,
      startedAt,
      keepingOptOuts,
      sessionHashes: sessionHashesOf(rows),
      erasureIdsOf: erasureIdsAmong(rows),
      report,
      signal,
    });
    if (outcome !== 'done') {
      const isHeldUp = outcome === 'held_up';
      const restMs = isHeldUp ? REST_FACTOR * (this.clock.monotonic() - began) : 0;
      return job.resumeIn(Math.max(RETRY_MS, restMs), { ...job.state, isHeldUp });
    }
    await this.sweeper.follow(userIds);
    await job.finish(job.state, async (db) => {
      const finishedAt = this.clock.now();
      await db.delete(ErasureRow, { passId: In(passIds), sessionHash: Not(IsNull()) });
      await db.update(ErasureRow, { passId: In(passIds) }, { userId: null, finishedAt });
      for (const id of passIds) await endPass(db, id, Math.max(startedAt, finishedAt));
    });
  }

  /**
   * While any file is damaged, a store that waits may wait for that file, directly or through another job. The later
   * stores are then erased meanwhile, but not checkpointed, since they may get the ids from it again.
   */
  private async eraseStores(job: PassJob, erasure: Erasure): Promise<Outcome> {
    let outcome: Outcome = 'done';
    const stores = this.registry.stores.filter(
      ({ holdsSessions }) =>
        erasure.userIds.length > 0 || (holdsSessions && erasure.sessionHashes.length > 0),
    );
    for (const store of stores) {
      const { erasedParts } = job.state;
      if (erasedParts.includes(store.name)) continue;
      if (outcome === 'waiting' && !(await store.holdsUpJobs?.())) continue;
      const isErased = await store.erase(erasure).catch((error: unknown) => {
        if (error instanceof DamagedFileError) return false;
        throw error;
      });
      if (!isErased) outcome = (await this.isAnyFileDamaged()) ? 'held_up' : 'waiting';
      if (outcome === 'done')
        await job.checkpoint({ ...job.state, erasedParts: [...erasedParts, store.name] });
    }
    return outcome;
  }

  private async record(rows: ErasureRow[], found: ReadonlyMap<string, Partial<Findings>>): Promise<void> {
    const changed = rows.flatMap((row) => {
      const findings = withFindings(row.findings ?? NOTHING_FOUND, found.get(row.userId ?? '') ?? {});
      return isDeepStrictEqual(findings, row.findings) ? [] : [{ row, findings }];
    });
    for (const some of chunk(changed, ROWS_PER_STATEMENT))
      await this.sql.transaction(async (db) => {
        for (const { row, findings } of some)
          await db.update(ErasureRow, { id: row.id, finishedAt: IsNull() }, { findings });
      });
    for (const { row, findings } of changed) row.findings = findings;
  }

  private async isAnyFileDamaged(): Promise<boolean> {
    return (await this.damaged.find()).length > 0;
  }

  private async planPass(): Promise<void> {
    const [running] = await this.sql.run((db) => unfinishedJobsOfKind(db, ERASURES));
    if (running === undefined)
      await this.jobs.submit(this, { id: randomUUID(), lane: 'all', input: {}, state: { erasedParts: [] } });
    else if ((running.state as PassState).isHeldUp && (await this.sql.run(isAnyWaiting)))
      await this.jobs.wake(this, running.id);
  }

  /** Takes the users who are waiting, and leaves their tombstones. From then on the pass cannot fail, only be delayed. */
  private async begin(job: PassJob): Promise<number> {
    const waiting = await this.gather(job.signal);
    // Passes that a damaged file holds up would hold up these users too.
    const mayResume = waiting.length === 0 || !(await this.isAnyFileDamaged());
    const resumedPassIds = mayResume ? await this.sql.run(unendedPassIds) : [];
    const startedAt = this.clock.now();
    const salt = await this.gate.salt();
    const erasureIdsOf = erasureIdsAmong(waiting);
    const tombstones = [
      ...userIdsOf(waiting).map((userId) => ({
        hash: hashSubject(salt, 'user', userId),
        erasureIds: erasureIdsOf([userId]),
      })),
      ...sessionHashesOf(waiting).map((hash) => ({ hash, erasureIds: erasureIdsOf([hash]) })),
    ];
    const hook = async (db: EntityManager): Promise<void> => {
      await db.insert(ErasurePassRow, { id: job.id, erasedUntil: UNENDED, endedInHour: null });
      await addTombstones(db, job.id, tombstones);
      for (const some of chunk(waiting, ROWS_PER_STATEMENT))
        await db.update(
          ErasureRow,
          some.map(({ id }) => id),
          { passId: job.id },
        );
    };
    await job.checkpoint({ startedAt, erasedParts: [], resumedPassIds }, { mustFinish: true, hook });
    return startedAt;
  }

  /** The erasures that are waiting, once no more are coming. */
  private async gather(signal: AbortSignal): Promise<ErasureRow[]> {
    const began = this.clock.monotonic();
    for (;;) {
      const waiting = await this.sql.run(findWaiting);
      // An event that is still in the queue may be all that links a session to its user.
      await this.registry.awaitArrivals(ARRIVAL_WAIT_MS, signal);
      const count = await this.sql.run((db) => db.countBy(ErasureRow, { passId: IsNull() }));
      const haveMoreCome = Math.min(count, MAX_USERS_PER_PASS) > waiting.length;
      if (!haveMoreCome || this.clock.monotonic() - began >= GATHER_MS) return waiting;
    }
  }

  /** However old a tombstone is, it stays while a queue may hold events from before it. */
  private async expireTombstones(lease: Lease): Promise<void> {
    const passIds = await lease.commit(countHour);
    if (passIds.length === 0 || !(await this.registry.awaitArrivals(MINUTE_MS, lease.signal))) return;
    for (const passId of passIds) await lease.commit((db) => forgetPass(db, passId));
  }
}

function userIdsOf(rows: readonly ErasureRow[]): string[] {
  return [...new Set(rows.flatMap(({ userId }) => userId ?? []))];
}

function sessionHashesOf(rows: readonly ErasureRow[]): string[] {
  return rows.flatMap(({ sessionHash }) => sessionHash ?? []);
}

function erasureIdsAmong(rows: readonly ErasureRow[]): Erasure['erasureIdsOf'] {
  const byOwner = Map.groupBy(rows, ({ userId, sessionHash }) => userId ?? sessionHash);
  return (owners) => {
    const owned = [...owners].flatMap((owner) => byOwner.get(owner) ?? []);
    return [...new Set(owned.flatMap(({ id, countsToward }) => countsToward ?? id))];
  };
}

function findWaiting(db: EntityManager): Promise<ErasureRow[]> {
  return db.find(ErasureRow, {
    where: { passId: IsNull() },
    order: { createdAt: 'ASC' },
    take: MAX_USERS_PER_PASS,
  });
}

function isAnyWaiting(db: EntityManager): Promise<boolean> {
  return hasRow(db, 'erasures WHERE passId IS NULL');
}
