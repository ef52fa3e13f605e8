import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect, useState } from 'react';
import { useSearchParams } from 'react-router';
import { POLL_MS, refresh } from '../api/cache';
import { api, bodyOf } from '../api/client';
import { Button } from '../ui/button';
import { DialogButton, DialogForm } from '../ui/dialog';
import { TextField } from '../ui/form';
import { formatMoment } from '../ui/format';
import { Progress } from '../ui/indicators';
import { Card } from '../ui/layout';
import { saveFile } from '../ui/save-file';
import { Failure, Loaded, Note } from '../ui/states';
import { useSubmission } from '../ui/use-submission';

const STILL_GATHERING = 202;

async function downloadExport(userId: string): Promise<void> {
  for (;;) {
    const request = api.GET('/v1/users/{userId}/export', { params: { path: { userId } }, parseAs: 'blob' });
    if ((await request).response.status !== STILL_GATHERING)
      return saveFile(`user-${userId}.json`, await bodyOf(request));
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

export function PrivacyCard({ userId }: { userId: string }): ReactNode {
  // In the link, so that a reload goes on following it.
  const [search, setSearch] = useSearchParams();
  const erasureId = search.get('erasure');
  const download = useSubmission(downloadExport);
  const follow = (erasure: string): void =>
    setSearch({ ...Object.fromEntries(search), erasure }, { replace: true });
  return (
    <Card
      title="Personal data"
      actions={
        <>
          <Button busy={download.isPending} onClick={() => download.submit(userId)}>
            Export
          </Button>
          <DialogButton label="Erase" title="Erase this user?">
            <EraseForm userId={userId} onStarted={follow} />
          </DialogButton>
        </>
      }
    >
      <p className="muted">
        Export downloads all that is held on {userId}: lists, coupons and events. Erase removes the ID from
        all of them.
      </p>
      {download.isPending && <Progress label="Gathering the data. The download starts when it is ready." />}
      <Failure error={download.error} />
      {erasureId !== null && <ErasureProgress id={erasureId} />}
    </Card>
  );
}

function EraseForm({ userId, onStarted }: { userId: string; onStarted: (id: string) => void }): ReactNode {
  const [typed, setTyped] = useState('');
  const erase = async (): Promise<void> => {
    if (typed.trim() !== userId) throw new Error('That is not this user’s ID, so nothing was erased.');
    onStarted((await bodyOf(api.DELETE('/v1/users/{userId}', { params: { path: { userId } } }))).id);
  };
  return (
    <DialogForm submit="Erase" look="danger" action={erase}>
      <p>
        <code>{userId}</code> is taken off every list and segment, those that exclude users too, and loses all
        coupons. Their events stay without the ID, so reports and money do not move. This cannot be undone.
      </p>
      <TextField label="Type the user ID to confirm" required value={typed} onChange={setTyped} />
    </DialogForm>
  );
}

function ErasureProgress({ id }: { id: string }): ReactNode {
  const erasure = useQuery({
    queryKey: ['erasure', id],
    queryFn: () => bodyOf(api.GET('/v1/erasures/{id}', { params: { path: { id } } })),
    refetchInterval: ({ state: { data } }) => data !== undefined && data.status !== 'done' && POLL_MS,
  });
  const isDone = erasure.data?.status === 'done';
  useEffect(() => {
    if (isDone) void refresh('lookup');
  }, [isDone]);
  return (
    <Loaded query={erasure} lines={1}>
      {({ finishedAt }) =>
        finishedAt === null ? (
          <Progress label="Erasing. It goes on if you leave this page." />
        ) : (
          <Note tone="good">
            Erased on {formatMoment(finishedAt)}. For your records, its reference is {id}.
          </Note>
        )
      }
    </Loaded>
  );
}
