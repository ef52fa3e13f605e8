import { type ReactNode, Suspense, use } from 'react';
import { AdvertiserName } from '../advertisers/advertiser-directory';
import { hasCode, hasUnknownOutcome } from '../api/api-error';
import { refresh } from '../api/cache';
import { api, bodyOf } from '../api/client';
import { keepFresh } from '../api/freshness';
import { usePages } from '../api/pages';
import type { Schemas, Scope } from '../api/types';
import { ignoreNotFound } from '../api/versions';
import { CallerContext } from '../session/caller';
import { sessionStatus } from '../session/member-session';
import { DialogButton, DialogForm } from '../ui/dialog';
import { TextField } from '../ui/form';
import { formatDate } from '../ui/format';
import { Card, PageHeader } from '../ui/layout';
import { PagedList } from '../ui/paged-list';
import { Note } from '../ui/states';
import type { Column } from '../ui/table';
import { announce } from '../ui/toasts';
import { useDraft } from '../ui/use-draft';
import type { Attempt } from '../ui/use-submission';
import { GrantFields, grantOf } from './grant-fields';

type Member = Schemas['Member'];

const COLUMNS: Column<Member>[] = [
  { title: 'Address', cell: ({ email }) => email },
  { title: 'Works for', cell: ({ advertiserId }) => <AdvertiserName id={advertiserId} none="The shop" /> },
  { title: 'Scopes', cell: ({ scopes }) => scopes.join(', ') },
  { title: 'Added', cell: ({ createdAt }) => formatDate(createdAt) },
  { title: 'Action', numeric: true, cell: (member) => <RemoveButton member={member} /> },
];

keepFresh('members');
const refreshMembers = (): Promise<void> => refresh('members');

export function MembersPage(): ReactNode {
  return (
    <div className="stack">
      <PageHeader title="Members" actions={<AddButton look="primary" />}>
        Who may sign in with their own account. Changes are logged under their address.
      </PageHeader>
      <div className="card stack">
        <MemberList />
      </div>
    </div>
  );
}

export function MembersCard({ advertiserId }: { advertiserId: string }): ReactNode {
  return (
    <Card title="Members" actions={<AddButton advertiserId={advertiserId} />}>
      <MemberList advertiserId={advertiserId} />
    </Card>
  );
}

function MemberList({ advertiserId }: { advertiserId?: string }): ReactNode {
  const members = usePages(['members', advertiserId], (page) =>
    bodyOf(api.GET('/v1/members', { params: { query: { advertiserId, ...page } } })),
  );
  const columns = COLUMNS.filter(({ title }) => advertiserId === undefined || title !== 'Works for');
  return (
    <>
      <Suspense>
        <ProviderNote />
      </Suspense>
      <PagedList
        label="Members"
        list={members}
        columns={columns}
        rowKey={({ id }) => id}
        empty="No members yet"
      />
    </>
  );
}

function ProviderNote(): ReactNode {
  return (
    use(sessionStatus).signInUrl === null && (
      <Note tone="info">Members cannot sign in until this service has an OpenID Connect provider.</Note>
    )
  );
}

function AddButton({ advertiserId = '', look }: { advertiserId?: string; look?: 'primary' }): ReactNode {
  return (
    <DialogButton label="Add member" title="Add a member" look={look}>
      <NewMemberForm advertiserId={advertiserId} />
    </DialogButton>
  );
}

function NewMemberForm({ advertiserId }: { advertiserId: string }): ReactNode {
  const [draft, bind] = useDraft({ email: '', grant: { advertiserId, scopes: [] as Scope[] } });
  const add = async ({ mayHaveLanded }: Attempt): Promise<void> => {
    const body = { ...grantOf(draft.grant), email: draft.email.trim() };
    await api
      .POST('/v1/members', { body })
      .catch((error: unknown) => {
        if (!hasCode(error, 'already_exists') || !(mayHaveLanded || hasUnknownOutcome(error))) throw error;
        throw new Error(
          'They are a member by now, perhaps by your earlier try. Close this to see their scopes.',
        );
      })
      .finally(refreshMembers);
    announce(`${body.email} can now sign in.`);
  };
  return (
    <DialogForm submit="Add" action={add} fieldNames={{ email: 'The address' }}>
      <TextField
        label="Email address"
        path="email"
        inputMode="email"
        required
        hint="The verified address of their account with the sign-in service."
        {...bind('email')}
      />
      <GrantFields {...bind('grant')} />
    </DialogForm>
  );
}

function RemoveButton({ member: { id, email } }: { member: Member }): ReactNode {
  const isSelf = use(CallerContext).user === email;
  const remove = async (): Promise<void> => {
    await api
      .DELETE('/v1/members/{id}', { params: { path: { id } } })
      .catch(ignoreNotFound)
      .finally(refreshMembers);
    announce('Member removed.');
  };
  return (
    <DialogButton label="Remove" aria-label={`Remove ${email}`} title={`Remove ${email}?`}>
      <DialogForm submit="Remove" look="danger" action={remove}>
        <p>They are signed out within a second or two. Any keys that they hold go on working.</p>
        {isSelf && <Note tone="warning">This is you.</Note>}
      </DialogForm>
    </DialogButton>
  );
}
