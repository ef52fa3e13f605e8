import { ApiError } from '../api/api-error';
import { SESSION, readKeyState, setKey } from '../api/key-store';

interface SessionStatus {
  /** Null where only keys sign in. */
  readonly signInUrl: string | null;
  readonly isSignedIn: boolean;
}

const FAILURES: Partial<Record<string, string>> = {
  provider_down: 'The sign-in service cannot be reached. Try again in a moment.',
  failed: 'Signing in did not succeed. Try again.',
  unverified:
    'Your account has no verified email address. Verify it with your sign-in service, and try again.',
  not_member: 'Your email address has not been given access. Ask whoever runs Endcap for you to add it.',
};

/** Why the sign-in that led to this page failed. It is taken out of the address, so that a reload does not repeat it. */
export const signInFailure = FAILURES[new URLSearchParams(location.search).get('sign-in') ?? ''];
if (location.search !== '') history.replaceState(null, '', location.pathname + location.hash);

/** Asked once, as the page loads. It takes up the browser's session, unless this tab has a key. */
export const sessionStatus: Promise<SessionStatus> = fetch('../auth/status', { cache: 'no-store' })
  .then(async (response) => {
    if (!response.ok) throw new ApiError(response.status);
    const { signInUrl, isSignedIn } = (await response.json()) as SessionStatus;
    if (isSignedIn && readKeyState().key === null) setKey(SESSION);
    return { signInUrl, isSignedIn };
  })
  .catch(() => ({ signInUrl: null, isSignedIn: false }));

export async function signOut(): Promise<void> {
  if (readKeyState().key === SESSION) {
    const response = await fetch('../auth/sign-out', { method: 'POST' }).catch(() => undefined);
    if (!response?.ok) throw new ApiError(response?.status ?? 0);
  }
  setKey(null);
}
