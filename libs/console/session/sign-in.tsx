import { useMutation } from '@tanstack/react-query';
import { type ReactNode, use, useState } from 'react';
import { api } from '../api/client';
import { type KeyState, setKey } from '../api/key-store';
import { Button } from '../ui/button';
import { Form, TextField } from '../ui/form';
import { Failure, Note } from '../ui/states';
import { sessionStatus, signInFailure } from './member-session';

const ENDINGS = {
  key: 'Your key no longer works. Sign in with another one.',
  session: 'Your session has ended. Sign in again.',
};

async function signInWith(key: string): Promise<void> {
  if (!/^[ -~]+$/.test(key))
    throw new Error('That is not an API key. Copy it again, with nothing around it.');
  await api.GET('/v1/keys/current', { headers: { authorization: `Bearer ${key}` } });
  setKey(key);
}

export function SignIn({ ended }: Pick<KeyState, 'ended'>): ReactNode {
  const { signInUrl } = use(sessionStatus);
  const [typed, setTyped] = useState('');
  const signIn = useMutation({ mutationFn: signInWith });
  return (
    <main className="entrance">
      <title>Sign in · Endcap</title>
      <Form className="card stack" onSubmit={() => signIn.mutate(typed.trim())}>
        <img src="./icon.svg" alt="" width={40} height={40} />
        <h1>Sign in to Endcap</h1>
        {ended && signIn.isIdle && <Note tone="warning">{ENDINGS[ended]}</Note>}
        {signInFailure && signIn.isIdle && <Note tone="bad">{signInFailure}</Note>}
        {signInUrl !== null && (
          <>
            <a
              className="button primary"
              href={`${signInUrl}?page=${encodeURIComponent(location.hash.slice(1))}`}
            >
              Sign in with your account
            </a>
            <small>Or use a key.</small>
          </>
        )}
        <TextField
          label="API key"
          hint="Whoever runs Endcap for you can issue one. It is kept until you close this tab."
          type="password"
          required
          autoFocus={signInUrl === null}
          value={typed}
          onChange={setTyped}
        />
        <Failure error={signIn.error} />
        <Button type="submit" look={signInUrl === null ? 'primary' : 'plain'} busy={signIn.isPending}>
          Sign in
        </Button>
      </Form>
    </main>
  );
}
