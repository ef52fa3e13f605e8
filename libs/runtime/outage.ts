import { Problem, UNAVAILABLE } from '#core';

const NETWORK_OR_DISK_CODES = new Set([
  'ECONNREFUSED',
  'ECONNRESET',
  'EPIPE',
  'ETIMEDOUT',
  'EHOSTUNREACH',
  'ENETUNREACH',
  'ENOTFOUND',
  'EAI_AGAIN',
  'ENOSPC',
  'EIO',
]);

const THROTTLING = /Throttl|ThroughputExceeded|RequestLimitExceeded|SlowDown/;
/** A role's credentials are renewed over the network every few hours, which can fail as any call can. */
const NO_CREDENTIALS =
  /^(CredentialsProviderError|(ExpiredToken|TokenRefreshRequired|IDPCommunicationError)(Exception)?)$/;

export function isThrottling(error: unknown): boolean {
  return error instanceof Error && THROTTLING.test(error.name);
}

/** Whether a store failed in a way that passes by itself, as opposed to a fault in the request or the code. */
export function isOutage(error: unknown): boolean {
  if (error instanceof Problem) return error.type === UNAVAILABLE;
  if (!(error instanceof Error)) return false;
  const { code, $metadata } = error as { code?: string; $metadata?: { httpStatusCode?: number } };
  return (
    NETWORK_OR_DISK_CODES.has(code ?? '') ||
    ($metadata?.httpStatusCode ?? 0) >= 500 ||
    error.name === 'TimeoutError' ||
    NO_CREDENTIALS.test(error.name) ||
    isThrottling(error)
  );
}
