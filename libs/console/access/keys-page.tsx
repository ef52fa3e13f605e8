import { type ReactNode, use, useRef, useState } from 'react';
import { AdvertiserName } from '../advertisers/advertiser-directory';
import { refresh } from '../api/cache';
import { api, bodyOf, newRequestId } from '../api/client';
import { keepFresh } from '../api/freshness';
import { usePages } from '../api/pages';
import type { Caller, Scope } from '../api/types';
import { ignoreNotFound } from '../api/versions';
import { CallerContext } from '../session/caller';
import { Button } from '../ui/button';
import { DialogButton, DialogForm } from '../ui/dialog';
import { TextField } from '../ui/form';
import { formatMoment } from '../ui/format';
import { PageHeader } from '../ui/layout';
import { PagedList } from '../ui/paged-list';
import { Note } from '../ui/states';
import type { Column } from '../ui/table';
import { announce } from '../ui/toasts';
import { useDraft } from '../ui/use-draft';
import { GrantFields, grantOf } from './grant-fields';

type Key = Caller & { readonly id: string; readonly createdAt: string };
type IssuedKey = Key & { readonly key: string };

const COLUMNS: Column<Key>[] = [
  { title: 'User', cell: ({ user }) => user },
  { title: 'Works for', cell: ({ advertiserId }) => <AdvertiserName id={advertiserId} none="The shop" /> },
  { title: 'Scopes', cell: ({ scopes }) => scopes.join(', ') },
  { title: 'Issued', cell: ({ createdAt }) => formatMoment(createdAt) },
  { title: 'Expires', cell: ({ expiresAt }) => (expiresAt ? formatMoment(expiresAt) : 'Never') },
  { title: 'Action', numeric: true, cell: (record) => <RevokeButton record={record} /> },
];

keepFresh('keys');
const refreshKeys = (): Promise<void> => refresh('keys');

async function revokeKey(id: string): Promise<void> {
  await api.DELETE('/v1/keys/{id}', { params: { path: { id } } }).catch(ignoreNotFound);
}

export function KeysPage(): ReactNode {
  const keys = usePages(['keys'], (query) => bodyOf(api.GET('/v1/keys', { params: { query } })));
  const [issued, setIssued] = useState<IssuedKey>();
  return (
    <div className="stack">
      <PageHeader
        title="Keys"
        actions={
          <DialogButton label="New key" title="New key" look="primary">
            <NewKeyForm onIssued={setIssued} />
          </DialogButton>
        }
      >
        Who may sign in and call the API. Changes are logged under the key’s user.
      </PageHeader>
      {issued && (
        <Note tone="good">
          <div>
            <p>Copy the key for {issued.user} now. It is not shown again.</p>
            <code>{issued.key}</code>
          </div>
          <Button onClick={() => setIssued(undefined)}>Hide</Button>
        </Note>
      )}
      <div className="card stack">
        <PagedList
          label="Keys"
          list={keys}
          columns={COLUMNS}
          rowKey={({ id }) => id}
          empty="No keys issued"
        />
      </div>
    </div>
  );
}

function NewKeyForm({ onIssued }: { onIssued: (key: IssuedKey) => void }): ReactNode {
  const [draft, bind] = useDraft({
    user: '',
    grant: { advertiserId: '', scopes: [] as Scope[] },
    lastDay: '',
  });
  const lastId = useRef<string>(undefined);
  const issue = async (): Promise<void> => {
    // An earlier try may have issued a key that nobody has seen.
    if (lastId.current !== undefined) await revokeKey(lastId.current);
    lastId.current = newRequestId();
    const expiresAt = draft.lastDay ? new Date(`${draft.lastDay}T24:00`).toISOString() : undefined;
    const body = { ...grantOf(draft.grant), id: lastId.current, user: draft.user.trim(), expiresAt };
    onIssued(await bodyOf(api.POST('/v1/keys', { body })).finally(refreshKeys));
  };
  return (
    <DialogForm submit="Issue" action={issue} fieldNames={{ expiresAt: 'The last day' }}>
      <TextField
        label="User"
        path="user"
        required
        hint="The person or program whose key it is."
        {...bind('user')}
      />
      <GrantFields {...bind('grant')} />
      <TextField
        label="Last day"
        path="expiresAt"
        type="date"
        hint="Leave empty for a key that never expires."
        {...bind('lastDay')}
      />
    </DialogForm>
  );
}

function RevokeButton({ record: { id, user } }: { record: Key }): ReactNode {
  const mayBeOwn = use(CallerContext).user === user;
  const revoke = async (): Promise<void> => {
    await revokeKey(id).finally(refreshKeys);
    announce('Key revoked.');
  };
  return (
    <DialogButton
      label="Revoke"
      aria-label={`Revoke the key of ${user}`}
      title={`Revoke the key of ${user}?`}
    >
      <DialogForm submit="Revoke" look="danger" action={revoke}>
        <p>Whoever uses it is refused within a second or two. This cannot be undone.</p>
        {mayBeOwn && (
          <Note tone="warning">
            This is a key of your own. If you signed in with it, you will be signed out.
          </Note>
        )}
      </DialogForm>
    </DialogButton>
  );
}
