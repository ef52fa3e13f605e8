import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect, useId, useState } from 'react';
import { useSearchParams } from 'react-router';
import { POLL_MS, refresh } from '../api/cache';
import { api, bodyOf } from '../api/client';
import { useSegments } from '../segments/segment-data';
import { useAllowed } from '../session/caller';
import { Button } from '../ui/button';
import { DialogButton, DialogForm } from '../ui/dialog';
import { Checkbox, TextField } from '../ui/form';
import { formatCountOf, formatMoment } from '../ui/format';
import { Progress } from '../ui/indicators';
import { Card } from '../ui/layout';
import { saveFile } from '../ui/save-file';
import { Failure, Loaded, Note } from '../ui/states';
import { type Attempt, useSubmission } from '../ui/use-submission';

const STILL_GATHERING = 202;

async function readExport(userId: string): Promise<Blob> {
  for (;;) {
    const request = api.GET('/v1/users/{userId}/export', { params: { path: { userId } }, parseAs: 'blob' });
    if ((await request).response.status !== STILL_GATHERING) return bodyOf(request);
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

type Held = Record<'lists' | 'claims' | 'events', number>;

async function countHeld(userId: string): Promise<Held & { isInSegment: boolean }> {
  const held = JSON.parse(await (await readExport(userId)).text()) as Record<
    keyof Held,
    { member?: boolean; segmentId?: string }[]
  >;
  const isInSegment = held.lists.some(({ member, segmentId }) => member && segmentId);
  return { lists: held.lists.length, claims: held.claims.length, events: held.events.length, isInSegment };
}

function describeHeld({ lists, claims, events }: Held): string | undefined {
  if (lists + claims + events === 0) return undefined;
  return `${formatCountOf(lists, 'list')}, ${formatCountOf(claims, 'coupon')} and ${formatCountOf(events, 'event')}`;
}

const IDS_ARE_EXACT = 'IDs are exact, so check its spelling and letter case.';

export function PrivacyCard({ userId }: { userId: string }): ReactNode {
  // In the link, so that a reload goes on following it. It names its user, since the link's other user can be edited.
  const [search, setSearch] = useSearchParams();
  const erasureId = search.get('erased') === userId ? search.get('erasure') : null;
  const download = useSubmission(async () => saveFile(`user-${userId}.json`, await readExport(userId)));
  const follow = (erasure: string): void =>
    setSearch({ ...Object.fromEntries(search), erasure, erased: userId }, { replace: true });
  return (
    <Card
      title="Personal data"
      actions={
        <>
          <Button busy={download.isPending} onClick={() => download.submit()}>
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
  const [leavesOptOuts, setLeavesOptOuts] = useState(false);
  const held = useQuery({
    queryKey: ['held', useId()],
    queryFn: () => countHeld(userId),
    staleTime: Infinity,
    gcTime: 0,
  });
  const erase = async ({ requestId }: Attempt): Promise<void> => {
    if (typed.trim() !== userId) throw new Error('That is not this user’s ID, so nothing was erased.');
    const query = { keepOptOuts: leavesOptOuts ? 'false' : undefined } as const;
    const params = { path: { userId }, query, header: { 'Idempotency-Key': requestId } };
    onStarted((await bodyOf(api.DELETE('/v1/users/{userId}', { params }))).id);
  };
  return (
    <DialogForm submit="Erase" look="danger" action={held.isPending ? undefined : erase}>
      <Loaded query={held} lines={1}>
        {(counts) =>
          describeHeld(counts) === undefined ? (
            <Note tone="warning">
              Nothing is held on {userId}. {IDS_ARE_EXACT}
            </Note>
          ) : (
            <Note tone="info">
              Held on {userId}: {describeHeld(counts)}.
            </Note>
          )
        }
      </Loaded>
      <p>
        <code>{userId}</code> is taken off every list and segment but the opt-out segments, and loses all
        coupons. Their events stay without the ID, so reports and money do not move. This cannot be undone.
      </p>
      {held.data?.isInSegment && (
        <Checkbox
          label="Take them out of opt-out segments too"
          hint="They may then be shown campaigns again."
          value={leavesOptOuts}
          onChange={setLeavesOptOuts}
        />
      )}
      <TextField label="Type the user ID to confirm" required value={typed} onChange={setTyped} />
    </DialogForm>
  );
}

function ErasureProgress({ id }: { id: string }): ReactNode {
  const segments = useSegments({ enabled: useAllowed('read') }).data;
  const nameOf = (segmentId: string): string =>
    segments?.find((segment) => segment.id === segmentId)?.name ?? segmentId;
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
      {({ finishedAt, removed, kept }) => {
        if (finishedAt === null) return <Progress label="Erasing. It goes on if you leave this page." />;
        const what = removed && describeHeld(removed);
        if (what === undefined && kept.length === 0)
          return (
            <Note tone="warning">Nothing was held on this ID, so nothing was erased. {IDS_ARE_EXACT}</Note>
          );
        return (
          <Note tone="good">
            Erased on {formatMoment(finishedAt)}
            {what && ` from ${what}`}.
            {kept.length > 0 && ` They stay opted out, in ${kept.map(nameOf).join(', ')}.`} For your records,
            its reference is {id}.
          </Note>
        );
      }}
    </Loaded>
  );
}
