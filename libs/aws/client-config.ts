import { type StandInAddresses, withDeadline } from '#runtime';
import { type CredentialProvider, credentialsWithin } from './credentials.js';

export interface RetryPolicy {
  readonly maxAttempts: number;
  readonly requestTimeoutMs: number;
}

export interface AwsClientConfig {
  readonly region?: string;
  readonly credentials: StandInAddresses['credentials'] | CredentialProvider;
  readonly maxAttempts: number;
  readonly requestHandler: object;
  readonly useFipsEndpoint?: boolean;
  readonly useDualstackEndpoint?: boolean;
}

export type Middleware = <Call, Reply>(
  next: (call: Call) => Promise<Reply>,
) => (call: Call) => Promise<Reply>;

export const MAX_SOCKETS = 256;

/** The SDK has no timeouts by default, only warns at `requestTimeout`, and shares 50 sockets. */
export function awsClientConfig(
  { maxAttempts, requestTimeoutMs }: RetryPolicy,
  standIns?: StandInAddresses,
): AwsClientConfig {
  const agent = { keepAlive: true, maxSockets: MAX_SOCKETS };
  return {
    maxAttempts,
    credentials: credentialsWithin(requestTimeoutMs),
    requestHandler: {
      connectionTimeout: Math.min(requestTimeoutMs, 3000),
      requestTimeout: requestTimeoutMs,
      throwOnRequestTimeout: true,
      httpAgent: agent,
      httpsAgent: agent,
    },
    // The user's own AWS profile must not bend a connection to the embedded stores.
    ...(standIns && {
      region: standIns.region,
      credentials: { ...standIns.credentials },
      useFipsEndpoint: false,
      useDualstackEndpoint: false,
    }),
  };
}

/**
 * Middleware for the step `deserialize`. The SDK's own timeout ends when a reply's headers arrive, so a reply that
 * stalled after them would be awaited for ever.
 */
export function replyDeadline({ requestTimeoutMs }: RetryPolicy): Middleware {
  return (next) => (call) => withDeadline(next(call), requestTimeoutMs + 100, stalled);
}

export const AROUND_EACH_ATTEMPT = { step: 'deserialize', priority: 'high' } as const;

export function stalled(): never {
  throw Object.assign(new Error('The reply stalled.'), { name: 'TimeoutError' });
}
