import pLimit from 'p-limit';
import { createClient } from '../../client';
import { ApiError } from './api-error';
import { SESSION, readKeyState, setKey } from './key-store';

export const api = createClient({
  url: new URL('..', location.href).href,
  key: () => readKeyState().key ?? SESSION,
  // A person is waiting, and can try again.
  retries: 2,
  maxRetryAfterMs: 2000,
  async fetch(url, init) {
    const usedKey = init.headers.get('authorization')?.slice('Bearer '.length);
    const headers = new Headers(init.headers);
    if (usedKey === SESSION) headers.delete('authorization');
    const response = await fetch(url, { ...init, headers, cache: 'no-store' });
    if (response.status === 401 && usedKey === readKeyState().key)
      setKey(null, usedKey === SESSION ? 'session' : 'key');
    return response;
  },
  mapError: ({ status, problem, outcomeUnknown }) => new ApiError(status, problem, outcomeUnknown),
});

/** The body of an answer. The client has already thrown for anything but success. */
export async function bodyOf<Body>(request: Promise<{ data?: Body }>): Promise<Body> {
  return (await request).data as Body;
}

/** One for the life of a dialog, so that trying again after a lost reply does nothing twice. */
export function newRequestId(): string {
  return `console-${crypto.getRandomValues(new BigUint64Array(1)).join('')}`;
}

/** For requests made once per row, so that a long list leaves the browser's other connections free. */
export const inTurn = pLimit(4);
