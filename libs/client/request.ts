import {
  type HeadersOptions,
  type ParseAs,
  createFinalURL,
  createQuerySerializer,
  defaultPathSerializer,
  mergeHeaders,
} from 'openapi-fetch';
import { ApiError } from './errors.js';
import { IDEMPOTENT_ROUTES, ROUTES_WITH_IDEMPOTENCY_KEY } from './generated/routes.js';
import type { ClientOptions, Method, RetryOptions } from './types.js';

/** The options of a call, whatever its route. */
export interface CallOptions extends RetryOptions {
  readonly params?: {
    readonly path?: Record<string, unknown>;
    readonly query?: Record<string, unknown>;
    readonly header?: HeadersOptions;
  };
  readonly headers?: HeadersOptions;
  readonly body?: unknown;
  readonly bodySerializer?: (body: unknown) => unknown;
  readonly parseAs?: ParseAs;
  readonly signal?: AbortSignal | null;
}

/** Made once for a call, so that every attempt sends the same. */
export interface PreparedRequest {
  readonly method: Method;
  /** Such as `GET /v1/campaigns/{id}`. */
  readonly route: string;
  readonly url: string;
  readonly headers: Headers;
  readonly body: RequestInit['body'];
  /** Whether doing it twice comes to the same as doing it once. */
  readonly isIdempotent: boolean;
}

const JSON_TYPE = 'application/json';
const IDEMPOTENCY_KEY = 'idempotency-key';
const SETTLEMENT_ROUTE = 'POST /v1/campaigns/{id}/budget/settlements';

export function prepareRequest(
  { url: baseUrl, key }: ClientOptions,
  method: Method,
  path: string,
  { params = {}, headers: given, body, bodySerializer }: CallOptions,
): PreparedRequest {
  assertPathIds(path, params.path);
  const route = `${method} ${path}`;
  const takesKey = ROUTES_WITH_IDEMPOTENCY_KEY.has(route);
  const headers = mergeHeaders(
    {
      authorization: `Bearer ${typeof key === 'function' ? key() : key}`,
      'content-type': body === undefined ? undefined : (body instanceof Blob && body.type) || JSON_TYPE,
      [IDEMPOTENCY_KEY]: takesKey ? randomKey() : undefined,
    },
    given,
    params.header,
  );
  return {
    method,
    route,
    url: createFinalURL(path, {
      baseUrl: baseUrl.replace(/\/+$/, ''),
      params,
      querySerializer: createQuerySerializer(),
      pathSerializer: defaultPathSerializer,
    }),
    headers,
    body: body === undefined ? undefined : ((bodySerializer ?? serialize)(body) as RequestInit['body']),
    isIdempotent:
      (IDEMPOTENT_ROUTES.has(route) && !isOpenSettlement(route, body)) ||
      (takesKey && headers.has(IDEMPOTENCY_KEY)) ||
      String(params.query?.dryRun) === 'true',
  };
}

/** Without its amount, a repeat would also settle the lease of an instance that has gone silent since. */
function isOpenSettlement(route: string, body: unknown): boolean {
  return (
    route === SETTLEMENT_ROUTE && (body as { unconfirmed?: unknown } | undefined)?.unconfirmed === undefined
  );
}

export function isFile(body: unknown): boolean {
  return body instanceof Blob || body instanceof ReadableStream || body instanceof Uint8Array;
}

function serialize(body: unknown): unknown {
  return typeof body === 'string' || isFile(body) ? body : JSON.stringify(body);
}

/** A URL drops the segments `.` and `..` however they are escaped, so the request would reach another route. */
function assertPathIds(path: string, ids: Record<string, unknown> = {}): void {
  for (const [, name = ''] of path.matchAll(/\{(\w+)\}/g)) {
    const id = ids[name] ?? '';
    if (id !== '' && id !== '.' && id !== '..') continue;
    const message = 'must not be empty, "." or ".."';
    const problem = { status: 400, code: 'invalid_request', title: 'The request is invalid' };
    throw new ApiError({
      status: 400,
      problem: { ...problem, detail: `${name}: ${message}`, errors: [{ path: name, message }] },
    });
  }
}

/** Not `randomUUID`, which a page served over plain HTTP does not have. */
function randomKey(): string {
  return crypto.getRandomValues(new BigUint64Array(2)).join('-');
}
