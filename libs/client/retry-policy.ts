import type { Failure } from './errors.js';
import type { PreparedRequest } from './request.js';
import type { RetryOptions } from './types.js';

const FIRST_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 5000;

function isTransient({ status }: Failure): boolean {
  return status === 0 || status === 408 || status === 429 || status >= 500;
}

/** Whether the service may have acted on a request that failed so. */
export function mayHaveActed({ status, problem, cause }: Failure): boolean {
  if (status === 0) return (cause as { code?: string } | undefined)?.code !== 'ECONNREFUSED';
  return status >= 500 && problem?.code !== 'overloaded';
}

/** How long to wait before sending a request again, or undefined to give up. `jitter` is from 0 to 1. */
export function retryDelay(
  { isIdempotent, body }: Pick<PreparedRequest, 'isIdempotent' | 'body'>,
  failure: Failure,
  { retried, jitter }: { readonly retried: number; readonly jitter: number },
  { retries = 5, maxRetryAfterMs = 30_000 }: RetryOptions,
): number | undefined {
  const { retryAfterMs = 0 } = failure;
  if (!isTransient(failure) || retried >= retries || retryAfterMs > maxRetryAfterMs) return undefined;
  // A stream can be read only once.
  if (body instanceof ReadableStream || (mayHaveActed(failure) && !isIdempotent)) return undefined;
  const backoffMs = Math.min(MAX_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** retried);
  return Math.max(retryAfterMs, backoffMs / 2) + (jitter * backoffMs) / 2;
}

/** The header holds seconds, or a date. */
export function parseRetryAfter(header: string | null, nowMs: number): number | undefined {
  if (header === null) return undefined;
  const waitMs = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - nowMs;
  return Number.isNaN(waitMs) ? undefined : Math.max(0, waitMs);
}
