import type { components } from './generated/api.js';

export type Problem = components['schemas']['Problem'];

export interface Failure {
  /** 0 where no answer came. */
  readonly status: number;
  /** Missing where the answer is not the service's, but a proxy's. */
  readonly problem?: Problem | undefined;
  /** What `Retry-After` asked for. */
  readonly retryAfterMs?: number | undefined;
  /** Whether the request may have taken effect all the same, in this attempt or an earlier one. */
  readonly outcomeUnknown?: boolean;
  readonly cause?: unknown;
}

/** A refusal, or with status 0 no answer at all. */
export class ApiError extends Error implements Failure {
  override readonly name: string = 'ApiError';
  readonly status: number;
  /** The field to branch on. */
  readonly code: string | undefined;
  readonly problem: Problem | undefined;
  readonly retryAfterMs: number | undefined;
  readonly outcomeUnknown: boolean;

  constructor(failure: Failure, message: string = describe(failure)) {
    super(message, failure.cause === undefined ? undefined : { cause: failure.cause });
    this.status = failure.status;
    this.code = failure.problem?.code;
    this.problem = failure.problem;
    this.retryAfterMs = failure.retryAfterMs;
    this.outcomeUnknown = failure.outcomeUnknown ?? false;
  }
}

/** A job that was followed has failed, or was cancelled. `job` says why. */
export class JobError<Job extends { readonly status?: string } = { readonly status: string }> extends Error {
  override readonly name: string = 'JobError';

  constructor(readonly job: Job) {
    super(`The job ended as "${job.status}".`);
  }
}

function describe({ status, problem, cause }: Failure): string {
  if (problem !== undefined) return `${problem.detail} (${problem.code})`;
  if (status !== 0) return `The service gave an unexpected answer (HTTP ${status}).`;
  return `The service did not answer (${cause instanceof Error ? cause.message : String(cause)}).`;
}
