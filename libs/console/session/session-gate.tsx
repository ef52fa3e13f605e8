import { useQuery } from '@tanstack/react-query';
import { type PropsWithChildren, type ReactNode, useSyncExternalStore } from 'react';
import { api, bodyOf } from '../api/client';
import { onKeyChange, readKeyState } from '../api/key-store';
import { Loaded } from '../ui/states';
import { CallerContext } from './caller';
import { SignIn } from './sign-in';

/** So that a console left open notices a revoked key. */
const KEY_CHECK_MS = 60_000;

export function SessionGate({ children }: PropsWithChildren): ReactNode {
  const { key, wasRevoked } = useSyncExternalStore(onKeyChange, readKeyState);
  return key === null ? <SignIn wasRevoked={wasRevoked} /> : <Session>{children}</Session>;
}

function Session({ children }: PropsWithChildren): ReactNode {
  const caller = useQuery({
    queryKey: ['caller'],
    queryFn: () => bodyOf(api.GET('/v1/keys/current')),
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
