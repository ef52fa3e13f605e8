import { UNAVAILABLE, errorMessage } from '#core';
import { isOutage } from '#runtime';
import { StatementRefusedError } from './sql-client.js';

interface Failure {
  readonly type: string;
  readonly message?: string;
  readonly cause?: Failure;
}

export interface QueryError {
  readonly message: string;
  readonly errorName: string;
  readonly errorType: 'USER_ERROR' | 'INTERNAL_ERROR' | 'INSUFFICIENT_RESOURCES' | 'EXTERNAL';
  readonly failureInfo?: Failure;
}

/** The cluster is starting, stopping or busy, or has lost a node. */
const CLUSTER_OUTAGES = new Set([
  'ABANDONED_QUERY',
  'ABANDONED_TASK',
  'GENERIC_INSUFFICIENT_RESOURCES',
  'NO_NODES_AVAILABLE',
  'PAGE_TRANSPORT_ERROR',
  'PAGE_TRANSPORT_TIMEOUT',
  'QUERY_QUEUE_FULL',
  'REMOTE_BUFFER_CLOSE_FAILED',
  'REMOTE_HOST_GONE',
  'REMOTE_TASK_ERROR',
  'REMOTE_TASK_FAILED',
  'REMOTE_TASK_MISMATCH',
  'SERVER_SHUTTING_DOWN',
  'SERVER_STARTING_UP',
  'TOO_MANY_REQUESTS_FAILED',
]);

/** A worker that was started again takes tasks before it has loaded its functions and catalogs, and fails them so. */
const HALF_STARTED_WORKER = /^No catalog '|Unknown function implementation/;

/** Trino has one name for S3 or the metastore being down and for their refusing it, so the Java causes decide. */
const STORE_OUTAGE =
  /^java\.net\.(?:Connect|NoRouteToHost|Socket|UnknownHost)|TTransportException|Unable to execute HTTP request|Status Code: 5\d\d/;

/** Another query was in the way: it took the memory, or made the same table or partition. */
const CONTENTION = /ALREADY_EXISTS|TRANSACTION_CONFLICT|CLUSTER_OUT_OF_MEMORY/;

export function toQueryError({ message, errorName, errorType, failureInfo }: QueryError): Error {
  const cause = `${errorName}: ${message}`;
  const isClusterOut =
    CLUSTER_OUTAGES.has(errorName) || (errorType === 'INTERNAL_ERROR' && HALF_STARTED_WORKER.test(message));
  if (isClusterOut || (errorType !== 'USER_ERROR' && isStoreOutage(failureInfo)))
    return UNAVAILABLE.because(`Trino is unavailable. ${cause}`);
  if (errorType === 'INTERNAL_ERROR' || errorType === 'EXTERNAL' || CONTENTION.test(errorName))
    return new Error(`Trino failed with ${cause}`);
  return new StatementRefusedError(`Trino refused the query. ${cause}`, errorName);
}

function isStoreOutage(failure: Failure | undefined): boolean {
  if (failure === undefined) return false;
  return STORE_OUTAGE.test(`${failure.type}: ${failure.message}`) || isStoreOutage(failure.cause);
}

export function toHttpError(origin: string, status: number, body: string): Error {
  const answer = `Trino at ${origin} answered ${status} ${body.slice(0, 200)}`.trim();
  if (status === 408 || status === 429 || status >= 500) return UNAVAILABLE.because(answer);
  return new StatementRefusedError(`${answer}. Check ENDCAP_QUERY_ENGINE_URL.`);
}

/** What is no outage, such as a certificate that is not trusted, would not pass by waiting. */
export function toNetworkError(origin: string, error: unknown): Error {
  const cause = (error as Error).cause ?? error;
  const message = `Trino at ${origin} is out of reach: ${errorMessage(cause)}`;
  const isDropped = String((cause as { code?: unknown }).code).startsWith('UND_ERR_');
  return isDropped || isOutage(cause) ? UNAVAILABLE.because(message) : new Error(message);
}
