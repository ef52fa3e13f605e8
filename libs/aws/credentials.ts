import { defaultProvider } from '@aws-sdk/credential-provider-node';
import { withDeadline } from '#runtime';

type SdkProvider = ReturnType<typeof defaultProvider>;
export type CredentialProvider = (...caller: Parameters<SdkProvider>) => ReturnType<SdkProvider>;

const FETCH_TIMEOUT_MS = 10_000;

/** One cache for all clients. The checks at the start fill it, so no user's request waits for the first credentials. */
let shared = defaultProvider();

/** The SDK's usual credentials. It waits for them before any timeout of a request begins, so they need their own. */
export function credentialsWithin(timeoutMs: number): CredentialProvider {
  const provider: CredentialProvider = (...caller) =>
    withDeadline(fetchCredentials(...caller), timeoutMs, overdue);
  // The SDK looks for both. Without `memoized` each client adds a cache of its own, which renews only minutes before
  // the expiry. Through `invalidate` a client reports credentials that were refused, so that new ones are fetched.
  return Object.defineProperties(provider, {
    memoized: { value: true },
    invalidate: { get: () => (shared as { invalidate?: unknown }).invalidate },
  });
}

function fetchCredentials(...caller: Parameters<SdkProvider>): ReturnType<SdkProvider> {
  const provider = shared;
  return withDeadline(provider(...caller), FETCH_TIMEOUT_MS, () => {
    // A provider makes all its callers wait for the fetch that is under way, even one that never ends.
    if (shared === provider) shared = defaultProvider();
    return overdue();
  });
}

function overdue(): never {
  throw Object.assign(new Error('The AWS credentials did not arrive in time.'), {
    name: 'CredentialsProviderError',
  });
}
