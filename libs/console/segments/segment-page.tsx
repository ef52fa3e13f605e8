import { type ReactNode, useState } from 'react';
import { Link, useNavigate, useParams } from 'react-router';
import { hasCode } from '../api/api-error';
import { cache } from '../api/cache';
import { api } from '../api/client';
import type { Segment } from '../api/types';
import { type Versioned, ignoreNotFound } from '../api/versions';
import { useCampaignDirectory } from '../campaigns/campaign-directory';
import { ChangesCard } from '../changes/changes-card';
import { ListCard } from '../lists/list-card';
import { useAllowed } from '../session/caller';
import { DialogButton, DialogForm } from '../ui/dialog';
import { TextField } from '../ui/form';
import { formatCountOf } from '../ui/format';
import { Badge } from '../ui/indicators';
import { PageHeader } from '../ui/layout';
import { Loaded } from '../ui/states';
import { announce } from '../ui/toasts';
import type { Attempt } from '../ui/use-submission';
import { OPT_OUT, OPT_OUT_MEANING, readSegment, refreshSegments, useSegment } from './segment-data';

export function SegmentPage(): ReactNode {
  const { id = '' } = useParams();
  return (
    <div className="stack">
      <Link to="/segments" className="back">
        ← All segments
      </Link>
      <Loaded query={useSegment(id)} lines={6}>
        {(segment) => <SegmentDetails key={id} segment={segment} />}
      </Loaded>
    </div>
  );
}

function SegmentDetails({ segment }: { segment: Versioned<Segment> }): ReactNode {
  const { id, name, users, optOut, createdAt } = segment;
  const isEditable = useAllowed('manage');
  return (
    <>
      <PageHeader
        title={name}
        actions={
          isEditable && (
            <>
              {!optOut && <DeleteButton segment={segment} />}
              <OptOutButton segment={segment} />
              <DialogButton label="Rename" title="Rename the segment">
                <RenameForm segment={segment} />
              </DialogButton>
            </>
          )
        }
      >
        {optOut && <Badge look={OPT_OUT} />}
        <code>{id}</code>
      </PageHeader>
      <ListCard
        title="Members"
        list={{ owner: 'segment', id, users, isOptOut: optOut }}
        isEditable={isEditable}
        purpose="An upload reaches every campaign that includes or excludes this segment."
      />
      <ChangesCard of={{ segmentId: id, from: createdAt }} />
    </>
  );
}

function RenameForm({ segment }: { segment: Versioned<Segment> }): ReactNode {
  const [name, setName] = useState(segment.name);
  const rename = async ({ mayHaveLanded }: Attempt): Promise<void> => {
    const { id, etag } = segment;
    const body = { name: name.trim() };
    if (mayHaveLanded && (await readSegment(id)).name === body.name) await refreshSegments();
    else
      await api
        .PATCH('/v1/segments/{id}', { params: { path: { id }, header: { 'If-Match': etag } }, body })
        .finally(refreshSegments);
    announce('Segment renamed.');
  };
  return (
    <DialogForm submit="Save" action={rename}>
      <TextField label="Name" path="name" required maxLength={200} value={name} onChange={setName} />
    </DialogForm>
  );
}

function OptOutButton({ segment: { id, name, users, optOut } }: { segment: Segment }): ReactNode {
  const change = async (): Promise<void> => {
    await api
      .PATCH('/v1/segments/{id}', { params: { path: { id } }, body: { optOut: !optOut } })
      .finally(refreshSegments);
    announce(`“${name}” is ${optOut ? 'no longer' : 'now'} an opt-out segment.`);
  };
  const label = optOut ? 'End the opt-out' : 'Make it an opt-out';
  return (
    <DialogButton label={label} title={`${label}?`}>
      <DialogForm submit={label} look="danger" action={change}>
        <p>
          It has {formatCountOf(users, 'user')}.{' '}
          {optOut ? 'They will see every campaign that does not exclude them.' : OPT_OUT_MEANING}
        </p>
      </DialogForm>
    </DialogButton>
  );
}

function DeleteButton({
  segment: { id, name, users, version, etag },
}: {
  segment: Versioned<Segment>;
}): ReactNode {
  const navigate = useNavigate();
  const campaigns = useCampaignDirectory();
  const withNames = (error: Error): never => {
    if (!hasCode(error, 'in_use')) throw error;
    const named = (ids: string): string =>
      ids.replace(
        /"([\w-]+)"/g,
        (quoted, own: string) => `"${campaigns.get(own)?.name ?? quoted.slice(1, -1)}"`,
      );
    throw new Error(error.message.replace(/: .*/, named));
  };
  const remove = async (): Promise<void> => {
    const current = await readSegment(id).catch(ignoreNotFound);
    // An upload leaves the ETag alone.
    if (current !== undefined && current.version !== version) {
      await refreshSegments();
      throw new Error('Its list has changed since you opened this, so it was not deleted. Open this again.');
    }
    await api
      .DELETE('/v1/segments/{id}', { params: { path: { id }, header: { 'If-Match': etag } } })
      .catch(ignoreNotFound)
      .catch(withNames);
    announce(`“${name}” is deleted.`);
    // The id can be used again, and the next segment must not show this one's list.
    cache.removeQueries({ queryKey: ['segments'] });
    cache.removeQueries({ queryKey: ['imports', 'segment', id] });
    await navigate('/segments');
  };
  return (
    <DialogButton label="Delete" title={`Delete “${name}”?`}>
      <DialogForm submit="Delete" look="danger" action={remove}>
        <p>Its list of {formatCountOf(users, 'user')} goes with it. This cannot be undone.</p>
      </DialogForm>
    </DialogButton>
  );
}
