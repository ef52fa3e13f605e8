import { Injectable } from '@nestjs/common';
import { type EntityManager, Like, Not } from 'typeorm';
import { DAY_MS, NOT_FOUND, Problem, UNAVAILABLE } from '#core';
import { type Page, toPage } from '#http';
import {
  type Job,
  JobFailure,
  type JobKind,
  JobRunner,
  JobService,
  type RunningJob,
  findJobs,
  listLane,
} from '#jobs';
import { uuidFor } from '#runtime';
import { Sql, isDuplicateKey } from '#sql';
import { InvalidFileError } from '#tabular';
import { recordChange } from '../audit/index.js';
import { ErasureGate } from '../privacy/index.js';
import {
  type AnyImportInput,
  type CopyInput,
  type ImportAnswer,
  type ImportInput,
  type ImportState,
  type ImportTarget,
  NOTHING_IMPORTED,
  type RevertInput,
  isCopy,
  isRevert,
  presentImport,
} from './import-record.js';
import { columnsOf } from './preview.js';
import { redactRecords } from './redaction.js';
import {
  type LatestRevert,
  NOT_REVERTIBLE,
  hasAskedToConfirm,
  latestReverts,
  revertsInForce,
  whyNothingToRevert,
} from './reverts.js';
import type { ImportListQuery, RevertQuery } from './upload-options.js';
import { UploadStore } from './upload-store.js';

export interface Importer<Input extends ImportInput = ImportInput, State extends ImportState = ImportState> {
  readonly name: string;
  readonly slots: number;
  /** As a job kind's. */
  readonly formatVersion?: number;
  /** Whether an import can no longer be reverted after 90 days. Otherwise those that took effect are kept for good. */
  readonly revertsExpire?: boolean;
  /** Whether a revert also undoes the later imports of its lane. */
  readonly revertsLater?: boolean;
  /** Throws InvalidFileError to fail the import with the file's faults, or `importFailure` to keep a preview too. */
  run(job: RunningJob<Input, State>): Promise<void>;
  /** Undoes the import `job.input.revertOf`. It ends, fails and resumes as `run` does. */
  revert(job: RunningJob<RevertInput, State>): Promise<void>;
  /** Makes a copy of a list, likewise. */
  copy?(job: RunningJob<CopyInput, State>): Promise<void>;
  /** Why a done import, which may itself be a revert, cannot be undone. The caller gets it with a 409. */
  whyNotRevertible(original: Job<Input | RevertInput | CopyInput, State>): Promise<string | undefined>;
  /** The size of the list that a failed import has left as it was. */
  usersAfterFailure?(input: ImportTarget): Promise<number>;
  /** Runs before this instance says that an import is done, to make its own answers show it. */
  catchUp?(): Promise<void>;
}

const MAX_WAITING_IMPORTS = 100;
const KEPT_MS = 100 * DAY_MS;

/** Fails an import with its faults, and with what had been found by then. */
export function importFailure(
  { errors, headings }: InvalidFileError,
  found: Partial<ImportState> = {},
): JobFailure {
  const columns = headings && { columns: columnsOf(headings, []) };
  return new JobFailure(errors[0]?.message ?? '', { ...NOTHING_IMPORTED, ...found, ...columns, errors });
}

/** What every import has in common: it is a job over an upload, and a lane's imports run one by one. */
@Injectable()
export class ImportService {
  private readonly importers = new Map<string, { readonly importer: Importer; readonly kind: JobKind }>();

  constructor(
    private readonly jobs: JobService,
    private readonly runner: JobRunner,
    private readonly uploads: UploadStore,
    private readonly gate: ErasureGate,
    private readonly sql: Sql,
  ) {}

  get kindNames(): string[] {
    return [...this.importers.keys()];
  }

  start(importer: Importer): JobKind {
    const kind: JobKind<AnyImportInput, ImportState> = {
      name: importer.name,
      slots: importer.slots,
      formatVersion: importer.formatVersion,
      laneLimit: 1,
      waitingLimit: MAX_WAITING_IMPORTS,
      adviceOnFailure:
        'Nothing was imported. Split the file, or raise ENDCAP_ANALYTICS_MEMORY_MB on the workers.',
      retention: {
        keepMs: KEPT_MS,
        // A revert that failed is kept too, since the next revert's id is derived from its id.
        isStillNeeded: (job) =>
          !importer.revertsExpire && (isRevert(job.input) || whyNothingToRevert(job) === undefined),
      },
      run: (job) => this.run(importer, job),
      amendEnding: async (input, ending) => {
        const [redacted = ending] = await redactRecords(this.gate, [ending]);
        if (ending.status === 'done') return redacted;
        const users = (await importer.usersAfterFailure?.(input)) ?? 0;
        return { ...redacted, state: { ...redacted.state, users } };
      },
      cleanUp: async (input) => ('upload' in input ? this.uploads.discard(input.upload) : undefined),
    };
    this.importers.set(importer.name, { importer, kind });
    this.runner.start(kind);
    return kind;
  }

  async submit(actor: string, kind: JobKind, lane: string, input: ImportInput): Promise<ImportAnswer> {
    try {
      return presentImport(
        await this.jobs.submit(
          kind,
          { id: input.upload.id, lane, input: { ...input, actor }, state: NOTHING_IMPORTED },
          async (db, job) => {
            await this.uploads.assertKept(db, input.upload);
            await logAs(actor)(db, job);
          },
        ),
      );
    } catch (error) {
      // After an outage the row may be there all the same, and it would need its upload.
      if (error instanceof Problem && error.type !== UNAVAILABLE) await this.uploads.discard(input.upload);
      throw error;
    }
  }

  /** A lane gets one copy, however often it is asked for. Answers the import's id. */
  async submitCopy(kind: JobKind, lane: string, input: CopyInput): Promise<string> {
    const id = uuidFor(`copy:${lane}`);
    await this.jobs.submit(kind, { id, lane, input, state: NOTHING_IMPORTED }).catch((error: unknown) => {
      if (!isDuplicateKey(error)) throw error;
    });
    return id;
  }

  async get(id: string): Promise<ImportAnswer> {
    const { job, importer } = await this.find(id);
    const answer = presentImport(job, (await this.revertsOf([job])).get(id));
    if (job.status === 'done') await importer.catchUp?.();
    return answer;
  }

  /** A lane's imports and reverts, newest first. */
  async list(
    kind: string,
    lane: string,
    { limit, cursor, dryRuns }: ImportListQuery,
  ): Promise<Page<ImportAnswer>> {
    const input = dryRuns ? undefined : Not(Like('%"dryRun":true%'));
    const jobs = await this.sql.run((db) =>
      listLane(db, { kind, lane, input, before: cursor, count: limit + 1 }),
    );
    const reverts = await this.revertsOf(jobs);
    return toPage(
      jobs,
      limit,
      ({ position }) => position,
      (job) => presentImport(job, reverts.get(job.id)),
    );
  }

  async revert(actor: string, id: string, { confirm }: RevertQuery): Promise<ImportAnswer> {
    const { job: original, importer, kind } = await this.find(id);
    // A list's revert that is done may have been undone, which `revertsOf` knows.
    const passedOver = importer.revertsLater ? (['failed', 'done'] as const) : undefined;
    const latest = await this.latestRevert(id, passedOver);
    const earlierRevert = latest.job?.id ?? (await this.revertsOf([original])).get(id);
    if (earlierRevert !== undefined) return this.get(earlierRevert);
    const refusal = whyNothingToRevert(original) ?? (await importer.whyNotRevertible(original));
    if (refusal !== undefined) throw NOT_REVERTIBLE.because(refusal);
    const { campaignId, segmentId, listKey } = original.input;
    // Nobody can confirm what has not been described yet.
    const isConfirmed = confirm && latest.earlier.some(hasAskedToConfirm);
    const input: RevertInput = { revertOf: id, campaignId, segmentId, listKey, actor, isConfirmed };
    try {
      return presentImport(
        await this.jobs.submit(
          kind,
          { id: latest.id, lane: original.lane, input, state: NOTHING_IMPORTED },
          logAs(actor),
        ),
      );
    } catch (error) {
      // A request at the same moment may have taken the id.
      if ((await this.sql.run((db) => findJobs(db, [latest.id]))).length === 0) throw error;
      return this.get(latest.id);
    }
  }

  private async find(
    id: string,
  ): Promise<{ job: Job<AnyImportInput, ImportState>; importer: Importer; kind: JobKind }> {
    const [job] = await this.sql.run((db) => findJobs(db, [id]));
    const registered = job && this.importers.get(job.kind);
    if (registered === undefined) throw NOT_FOUND.because('There is no such import.');
    return { job: job as Job<AnyImportInput, ImportState>, ...registered };
  }

  /** For imports of one lane: the revert that has undone each, by its id. */
  private revertsOf(jobs: readonly Job[]): Promise<Map<string, string>> {
    const revertsLater = this.importers.get(jobs[0]?.kind ?? '')?.importer.revertsLater;
    return this.sql.run(async (db) => {
      if (revertsLater) return revertsInForce(db, jobs);
      const reverts = new Map<string, string>();
      for (const [id, { job }] of await latestReverts(
        db,
        jobs.map((own) => own.id),
      ))
        if (job?.status === 'done') reverts.set(id, job.id);
      return reverts;
    });
  }

  private async latestRevert(id: string, passedOver?: readonly Job['status'][]): Promise<LatestRevert> {
    return (await this.sql.run((db) => latestReverts(db, [id], passedOver))).get(id) as LatestRevert;
  }

  private async run(importer: Importer, job: RunningJob<AnyImportInput, ImportState>): Promise<void> {
    try {
      if (isRevert(job.input)) await importer.revert(job as RunningJob<RevertInput, ImportState>);
      else if (isCopy(job.input)) await importer.copy?.(job as RunningJob<CopyInput, ImportState>);
      else await importer.run(job as RunningJob<ImportInput, ImportState>);
    } catch (error) {
      throw error instanceof InvalidFileError ? importFailure(error) : error;
    }
  }
}

/** An import is logged when it is asked for. Its id leads to how it ended. */
function logAs(actor: string): (db: EntityManager, job: Job) => Promise<void> {
  return async (db, job) => {
    const { id, campaignId, segmentId, mode, dryRun, revertOf } = presentImport(job);
    if (dryRun) return;
    const action = revertOf ? 'import.revert' : mode === null ? 'events.import' : 'list.import';
    const after = { importId: id, mode: mode ?? undefined, revertOf: revertOf ?? undefined };
    await recordChange(db, {
      at: job.createdAt,
      actor,
      action,
      campaignId: campaignId ?? undefined,
      segmentId: segmentId ?? undefined,
      after,
    });
  };
}
