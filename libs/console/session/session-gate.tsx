import { useQuery } from '@tanstack/react-query';
import { type PropsWithChildren, type ReactNode, Suspense, useSyncExternalStore } from 'react';
import { Navigate, useLocation } from 'react-router';
import { api, bodyOf } from '../api/client';
import { countSignOuts, onKeyChange, readKeyState } from '../api/key-store';
import type { Caller } from '../api/types';
import { setCurrency } from '../ui/format';
import { Loaded } from '../ui/states';
import { useVisitMark } from '../ui/use-visit-mark';
import { CallerContext, allows } from './caller';
import { SignIn } from './sign-in';

/** So that a console left open notices a revoked key. */
const KEY_CHECK_MS = 60_000;
const LOOKED_UP = 'looked-up-';

export function SessionGate({ children }: PropsWithChildren): ReactNode {
  const { key, ended } = useSyncExternalStore(onKeyChange, readKeyState);
  const { search, state } = useLocation() as { search: string; state: unknown };
  const mark = `${LOOKED_UP}${countSignOuts()}`;
  // A look-up's address names a customer, also when Back brings it up after signing out, or for the next person.
  const isLeftOver = typeof state === 'string' && state.startsWith(LOOKED_UP) && state !== mark;
  useVisitMark(mark, key !== null && !isLeftOver && new URLSearchParams(search).has('user'));
  const leave = isLeftOver && <Navigate to="/" replace />;
  if (key !== null) return <Session>{leave || children}</Session>;
  return (
    <>
      {leave}
      <Suspense>
        <SignIn ended={ended} />
      </Suspense>
    </>
  );
}

/** The currency goes with the caller, so that no amount is drawn before it is known, and a change draws them again. */
async function readCaller(): Promise<Caller & { currency: string | null }> {
  const caller = await bodyOf(api.GET('/v1/keys/current'));
  const seesAmounts = allows(caller, 'read') || allows(caller, 'report');
  const { currency } = seesAmounts ? await bodyOf(api.GET('/v1/currency')) : { currency: null };
  setCurrency(currency);
  return { ...caller, currency };
}

function Session({ children }: PropsWithChildren): ReactNode {
  const caller = useQuery({
    queryKey: ['caller'],
    queryFn: readCaller,
    refetchInterval: KEY_CHECK_MS,
  });
  if (caller.data !== undefined) return <CallerContext value={caller.data}>{children}</CallerContext>;
  return (
    <main className="entrance">
      <div className="card">
        <Loaded query={caller}>{() => null}</Loaded>
      </div>
    </main>
  );
}
