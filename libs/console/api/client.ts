import createClient from 'openapi-fetch';
import pLimit from 'p-limit';
import { ApiError } from './api-error';
import { readKeyState, setKey } from './key-store';
import type { Schemas, paths } from './types';

export const api = createClient<paths>({ baseUrl: new URL('..', location.href).href, cache: 'no-store' });

const currentAuthorization = (): string => `Bearer ${readKeyState().key}`;

api.use({
  onRequest({ request }) {
    if (!request.headers.has('authorization')) request.headers.set('authorization', currentAuthorization());
  },
  async onResponse({ request, response }) {
    if (response.ok) return;
    const usedCurrentKey =
      readKeyState().key !== null && request.headers.get('authorization') === currentAuthorization();
    if (response.status === 401 && usedCurrentKey) setKey(null, { wasRevoked: true });
    // A proxy in between may answer with something other than JSON.
    const problem = (await response.json().catch(() => undefined)) as Schemas['Problem'] | undefined;
    throw new ApiError(response.status, problem);
  },
  onError: ({ request }) => (request.signal.aborted ? undefined : new ApiError(0)),
});

/** The body of an answer. The middleware above has already thrown for anything but success. */
export async function bodyOf<Body>(request: Promise<{ data?: Body }>): Promise<Body> {
  return (await request).data as Body;
}

/** One for the life of a dialog, so that trying again after a lost reply does nothing twice. */
export function newRequestId(): string {
  return `console-${crypto.getRandomValues(new BigUint64Array(1)).join('')}`;
}

/** For requests made once per row, so that a long list leaves the browser's other connections free. */
export const inTurn = pLimit(4);
