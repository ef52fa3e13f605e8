import type { Answer } from './attempt.js';
import { ApiError, JobError } from './errors.js';
import { pause } from './pause.js';
import { type CallOptions, prepareRequest } from './request.js';
import { parseRetryAfter } from './retry-policy.js';
import { send } from './send.js';
import type { Client, ClientOptions, FollowOptions, Method, Unfinished } from './types.js';

type Call = (path: string, options?: CallOptions) => Promise<Answer>;

interface Job {
  readonly status?: string;
}

const UNFINISHED = new Set<string | undefined>([
  'queued',
  'running',
  'new',
  'in_queue',
  'processing',
] satisfies Unfinished[]);
const FIRST_POLL_MS = 100;
const MAX_POLL_MS = 2000;
/** A job goes on through a restart or an outage, so following it does too, for about a minute. */
const FOLLOW_RETRIES = 20;

export function createClient(settings: ClientOptions): Client {
  if (!/^https?:\/\//i.test(settings.url)) throw new TypeError('url: must look like http://127.0.0.1:3000');
  const { mapError = (error) => error } = settings;
  const caller =
    (method: Method): Call =>
    async (path, options = {}) => {
      try {
        return await send(prepareRequest(settings, method, path, options), { ...settings, ...options });
      } catch (error) {
        throw error instanceof ApiError ? mapError(error) : error;
      }
    };
  const GET = caller('GET');
  return {
    GET,
    POST: caller('POST'),
    PATCH: caller('PATCH'),
    DELETE: caller('DELETE'),
    paginate: (path: string, options?: CallOptions) => paginate(GET, path, options),
    follow: (path: string, options: CallOptions) => follow(GET, path, options),
  } as Client;
}

async function* paginate(get: Call, path: string, options: CallOptions = {}): AsyncGenerator {
  let query = options.params?.query;
  for (;;) {
    const { data } = await get(path, { ...options, params: { ...options.params, query } });
    const { items, nextCursor } = data as { items: unknown[]; nextCursor: string | null };
    yield* items;
    if (nextCursor === null) return;
    query = { ...query, cursor: nextCursor };
  }
}

async function follow(get: Call, path: string, options: CallOptions & FollowOptions<Job>): Promise<Job> {
  for (let waitMs = FIRST_POLL_MS; ; waitMs = Math.min(MAX_POLL_MS, waitMs * 1.25)) {
    const { data, response } = await get(path, { retries: FOLLOW_RETRIES, ...options });
    const job = data as Job;
    options.onProgress?.(job);
    if (job.status === 'failed' || job.status === 'cancelled') throw new JobError(job);
    if (!UNFINISHED.has(job.status)) return job;
    await pause(parseRetryAfter(response.headers.get('retry-after'), Date.now()) ?? waitMs, options.signal);
  }
}
