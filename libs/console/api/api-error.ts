import type { Schemas } from './types';

/** For the codes whose own words are written for programmers. */
const PLAIN_WORDS: Record<string, string> = {
  unauthorized: 'This key is unknown or has been revoked, or it has expired.',
  unavailable: 'The service cannot reach its storage just now. Try again in a moment.',
  overloaded: 'The service is busy. Try again in a moment.',
  shutting_down: 'The service is restarting. Try again in a moment.',
  damaged_file: 'This needs a stored file that is damaged. An admin can see to it under “Damaged files”.',
  not_targeted:
    'This campaign is not targeted, so a list would not narrow who sees it. Edit the campaign first, or tick “Store the list for later”.',
  too_many_waiting: 'Too much work is waiting already. Let some finish or cancel it, then try again.',
};

function explain(status: number, problem: Schemas['Problem'] | undefined, outcomeUnknown: boolean): string {
  if (status === 0) return 'The service cannot be reached. Check your connection and try again.';
  if (status === 412 && outcomeUnknown)
    return 'The connection was lost while saving, and this has changed since. Open it again to see whether your changes are there.';
  if (status === 412)
    return 'Someone else changed this while you were editing, so nothing was saved. Open it again to see their changes.';
  if (problem?.code === undefined) return `The service gave an unexpected answer (HTTP ${status}).`;
  if (status === 500 && problem.code !== 'damaged_file')
    return `${problem.title}. The service’s log has the details under ${problem.requestId}.`;
  if (problem.code === 'forbidden' && problem.detail.includes('scope'))
    return 'Your key does not allow this.';
  return PLAIN_WORDS[problem.code] ?? problem.detail;
}

/** A refusal, or with status 0 no answer at all. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly problem?: Schemas['Problem'],
    /** Whether the request may have taken effect all the same. */
    readonly outcomeUnknown = false,
  ) {
    super(explain(status, problem, outcomeUnknown));
  }
}

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof ApiError && error.problem?.code === code;
}

export function fieldFaults(error: unknown): NonNullable<Schemas['Problem']['errors']> {
  return (error instanceof ApiError && error.problem?.errors) || [];
}

/** Whether a fault's path is that field's, or that of a part of it. */
export function isWithin(path: string, field: string): boolean {
  return `${path}.`.startsWith(`${field}.`);
}

/** Whether the same request could succeed a moment later. */
export function isPassing(error: unknown): boolean {
  return error instanceof ApiError && (error.status === 0 || error.status >= 500);
}

/** Whether a write may have taken effect, as it may even when its repeat was refused. */
export function hasUnknownOutcome(error: unknown): boolean {
  return isPassing(error) || (error instanceof ApiError && error.outcomeUnknown);
}
