import { isApplied } from './applied-edit.js';
import { type Answer, type SendOptions, attempt } from './attempt.js';
import { ApiError } from './errors.js';
import { pause } from './pause.js';
import type { PreparedRequest } from './request.js';
import { mayHaveActed, retryDelay } from './retry-policy.js';

/** Any other deletion succeeds when it is repeated, so there 404 means a wrong id. */
const NOT_FOUND_ONCE_DELETED = new Set([
  'DELETE /v1/keys/{id}',
  'DELETE /v1/segments/{id}',
  'DELETE /v1/reports/queries/{queryId}',
]);

/** Sends a request, and again where that is safe. A refusal that only an earlier attempt's success explains is a success. */
export async function send(request: PreparedRequest, options: SendOptions): Promise<Answer> {
  try {
    return await sendWithRetries(request, options);
  } catch (error) {
    if (!(error instanceof ApiError && error.outcomeUnknown)) throw error;
    if (NOT_FOUND_ONCE_DELETED.has(request.route) && error.code === 'not_found') return deleted();
    if (error.status !== 412 || !request.headers.has('if-match')) throw error;
    return confirmEdit(request, options).then(
      (answer) => answer ?? Promise.reject(error),
      (other: unknown) => Promise.reject(other instanceof ApiError ? error : other),
    );
  }
}

async function sendWithRetries(request: PreparedRequest, options: SendOptions): Promise<Answer> {
  for (let retried = 0, outcomeUnknown = false; ; retried++) {
    const outcome = await attempt(request, options);
    if ('response' in outcome) return outcome;
    outcomeUnknown ||= request.method !== 'GET' && mayHaveActed(outcome);
    const delayMs = retryDelay(request, outcome, { retried, jitter: Math.random() }, options);
    if (delayMs === undefined) throw new ApiError({ ...outcome, outcomeUnknown });
    await pause(delayMs, options.signal);
  }
}

/** After a lost reply, `If-Match` may have failed on the edit's own first attempt. The resource shows whether it did. */
async function confirmEdit(request: PreparedRequest, options: SendOptions): Promise<Answer | undefined> {
  const headers = new Headers(request.headers);
  headers.delete('if-match');
  const read = { ...request, method: 'GET', headers, body: undefined } as const;
  const current = await sendWithRetries(read, { ...options, parseAs: 'json' });
  if (!isApplied(request, current.data as Record<string, unknown>)) return undefined;
  if (request.method === 'DELETE') return deleted();
  if (!request.route.endsWith('/budget')) return current;
  // Only the answer to an edit promises that lowered caps hold on every instance. This one changes nothing.
  headers.set('if-match', current.response.headers.get('etag') ?? '');
  return sendWithRetries({ ...request, headers }, options);
}

function deleted(): Answer {
  return { data: undefined, response: new Response(null, { status: 204 }) };
}
