import type { ParseAs } from 'openapi-fetch';
import type { Failure, Problem } from './errors.js';
import { type CallOptions, type PreparedRequest, isFile } from './request.js';
import { parseRetryAfter } from './retry-policy.js';
import type { ClientOptions } from './types.js';

export interface Answer {
  readonly data: unknown;
  readonly response: Response;
}

export type SendOptions = Pick<ClientOptions, 'fetch'> & CallOptions;

const DEFAULT_TIMEOUT_MS = 120_000;

/** Sends a request once. It throws only when the caller has aborted it. */
export async function attempt(
  { method, url, headers, body }: PreparedRequest,
  { fetch = globalThis.fetch, signal, parseAs, timeoutMs = DEFAULT_TIMEOUT_MS }: SendOptions,
): Promise<Answer | Failure> {
  const timeout = new AbortController();
  const giveUp = (): void => timeout.abort(new Error(`timed out after ${timeoutMs} ms`));
  const timer = isFile(body) || timeoutMs === Infinity ? undefined : setTimeout(giveUp, timeoutMs);
  const init = {
    method,
    headers,
    body,
    signal: signal ? AbortSignal.any([signal, timeout.signal]) : timeout.signal,
    duplex: 'half',
    // A redirect would turn a POST into a GET. And without these two, Node keeps a copy of a streamed upload in memory.
    redirect: 'error',
    window: null,
  } as const;
  try {
    const response = await fetch(url, init);
    if (!response.ok) return await readFailure(response);
    const format = parseAs ?? (response.headers.get('content-type')?.includes('json') ? 'json' : 'text');
    // A download takes as long as its size needs.
    if (parseAs === 'blob' || parseAs === 'arrayBuffer') clearTimeout(timer);
    return { data: await readBody(response, format), response };
  } catch (error) {
    signal?.throwIfAborted();
    // Node wraps the cause in "fetch failed".
    return { status: 0, cause: (error as Error).cause ?? error };
  } finally {
    clearTimeout(timer);
  }
}

async function readBody(response: Response, format: ParseAs): Promise<unknown> {
  if (response.status === 204) return undefined;
  return format === 'stream' ? response.body : response[format]();
}

async function readFailure(response: Response): Promise<Failure> {
  const body = (await response.json().catch(() => undefined)) as Problem | null | undefined;
  return {
    status: response.status,
    problem: typeof body?.code === 'string' && typeof body.detail === 'string' ? body : undefined,
    retryAfterMs: parseRetryAfter(response.headers.get('retry-after'), Date.now()),
  };
}
