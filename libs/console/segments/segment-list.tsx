import type { ReactNode } from 'react';
import { Link, useNavigate } from 'react-router';
import { api } from '../api/client';
import type { Segment } from '../api/types';
import { ignoreNotFound } from '../api/versions';
import { useAllowed } from '../session/caller';
import { DialogButton, DialogForm } from '../ui/dialog';
import { Checkbox, IdField, TextField } from '../ui/form';
import { formatCount, formatDate } from '../ui/format';
import { Badge } from '../ui/indicators';
import { PageHeader } from '../ui/layout';
import { Empty, Loaded } from '../ui/states';
import { type Column, Table } from '../ui/table';
import { announce } from '../ui/toasts';
import { useDraft } from '../ui/use-draft';
import type { Attempt } from '../ui/use-submission';
import { OPT_OUT, OPT_OUT_MEANING, readSegment, refreshSegments, useSegments } from './segment-data';

const COLUMNS: Column<Segment>[] = [
  {
    title: 'Segment',
    cell: ({ id, name, optOut }) => (
      <>
        <Link to={`/segments/${id}`}>{name}</Link> {optOut && <Badge look={OPT_OUT} />}
        <small>{id}</small>
      </>
    ),
  },
  { title: 'Created', cell: ({ createdAt }) => formatDate(createdAt) },
  { title: 'Users', numeric: true, cell: ({ users }) => formatCount(users) },
];

export function SegmentList(): ReactNode {
  const mayManage = useAllowed('manage');
  return (
    <div className="stack">
      <PageHeader
        title="Segments"
        actions={
          mayManage && (
            <DialogButton label="New segment" title="New segment" look="primary">
              <NewSegmentForm />
            </DialogButton>
          )
        }
      >
        Lists of users that any campaign can include or exclude.
      </PageHeader>
      <div className="card stack">
        <Loaded query={useSegments()}>
          {(segments) =>
            segments.length === 0 ? (
              <Empty title="No segments yet">
                {mayManage &&
                  'Make one for a list that several campaigns need, such as gold members or opt-outs.'}
              </Empty>
            ) : (
              <Table label="Segments" rows={segments} rowKey={({ id }) => id} columns={COLUMNS} />
            )
          }
        </Loaded>
      </div>
    </div>
  );
}

function NewSegmentForm(): ReactNode {
  const navigate = useNavigate();
  const [draft, bind] = useDraft({ name: '', id: '', optOut: false });
  const create = async ({ mayHaveLanded }: Attempt): Promise<void> => {
    const [id, name] = [draft.id, draft.name.trim()];
    const isDone = mayHaveLanded && (await readSegment(id).catch(ignoreNotFound))?.name === name;
    if (!isDone)
      await api.POST('/v1/segments', { body: { id, name, optOut: draft.optOut } }).finally(refreshSegments);
    announce('Segment created. Upload its list next.');
    await navigate(`/segments/${id}`);
  };
  return (
    <DialogForm submit="Create" action={create} fieldNames={{ id: 'ID' }}>
      <div className="pair">
        <TextField label="Name" path="name" required maxLength={200} {...bind('name')} />
        <IdField required {...bind('id')} />
      </div>
      <Checkbox label="Opt-out segment" hint={OPT_OUT_MEANING} {...bind('optOut')} />
    </DialogForm>
  );
}
