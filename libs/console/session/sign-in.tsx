import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { api } from '../api/client';
import { setKey } from '../api/key-store';
import { Button } from '../ui/button';
import { Form, TextField } from '../ui/form';
import { Failure, Note } from '../ui/states';

async function signInWith(key: string): Promise<void> {
  if (!/^[ -~]+$/.test(key))
    throw new Error('That is not an API key. Copy it again, with nothing around it.');
  await api.GET('/v1/keys/current', { headers: { authorization: `Bearer ${key}` } });
  setKey(key);
}

export function SignIn({ wasRevoked }: { wasRevoked: boolean }): ReactNode {
  const [typed, setTyped] = useState('');
  const signIn = useMutation({ mutationFn: signInWith });
  return (
    <main className="entrance">
      <title>Sign in · Endcap</title>
      <Form className="card stack" onSubmit={() => signIn.mutate(typed.trim())}>
        <img src="./icon.svg" alt="" width={40} height={40} />
        <h1>Sign in to Endcap</h1>
        {wasRevoked && signIn.isIdle && (
          <Note tone="warning">Your key no longer works. Sign in with another one.</Note>
        )}
        <TextField
          label="API key"
          hint="Whoever runs Endcap for you can issue one. It is kept until you close this tab."
          type="password"
          required
          autoFocus
          value={typed}
          onChange={setTyped}
        />
        <Failure error={signIn.error} />
        <Button type="submit" look="primary" busy={signIn.isPending}>
          Sign in
        </Button>
      </Form>
    </main>
  );
}
