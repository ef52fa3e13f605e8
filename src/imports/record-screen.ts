import { Injectable } from '@nestjs/common';
import { errorMessage } from '#core';
import { JobFailure, type RunningJob } from '#jobs';
import { ErasureGate } from '../privacy/index.js';
import type { ImportState } from './import-record.js';
import { type ImportTraces, Redaction, possibleIds } from './redaction.js';

/** The width of its column. */
const MAX_ERROR_LENGTH = 1000;

/** Keeps erased users out of imports' records, which outlast their files by months. */
@Injectable()
export class RecordScreen {
  constructor(private readonly gate: ErasureGate) {}

  /** The records without any id that has a tombstone. A running pass adds `userIds`, since a long id is quoted cut short. */
  async screen<Record extends ImportTraces>(
    records: readonly Record[],
    userIds: readonly string[] = [],
  ): Promise<readonly Record[]> {
    const users = await this.gate.erasedAmong('user', possibleIds(records));
    const sessions = await this.gate.erasedAmong('session', possibleIds(records));
    const ids = [...userIds, ...users.keys(), ...sessions.keys()];
    if (ids.length === 0) return records;
    const redaction = new Redaction(ids);
    return records.map((record) => ({
      ...record,
      state: redaction.ofState(record.state),
      error: record.error && redaction.ofText(record.error).slice(0, MAX_ERROR_LENGTH),
    }));
  }

  /** Runs an import so that the state and the error that it ends with are screened first. */
  async run<Input>(
    job: RunningJob<Input, ImportState>,
    work: (job: RunningJob<Input, ImportState>) => Promise<void>,
  ): Promise<void> {
    const screenOne = async (record: ImportTraces): Promise<ImportTraces> =>
      (await this.screen([record]))[0] ?? record;
    try {
      await work({
        id: job.id,
        input: job.input,
        signal: job.signal,
        get state() {
          return job.state;
        },
        show: (progress) => job.show(progress),
        checkpoint: (state, options) => job.checkpoint(state, options),
        resumeIn: (delayMs, state) => job.resumeIn(delayMs, state),
        finish: async (state, hook) => job.finish((await screenOne({ state, error: null })).state, hook),
      });
    } catch (thrown) {
      const failed = thrown instanceof JobFailure ? (thrown.state as ImportState | undefined) : undefined;
      const { state, error } = await screenOne({ state: failed ?? job.state, error: errorMessage(thrown) });
      if (thrown instanceof JobFailure) throw new JobFailure(error ?? '', state);
      throw error === errorMessage(thrown) ? thrown : new Error(error ?? '');
    }
  }
}
