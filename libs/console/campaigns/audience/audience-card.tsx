import { useInfiniteQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect } from 'react';
import { BY_CURSOR, POLL_MS, refresh } from '../../api/cache';
import { api, bodyOf } from '../../api/client';
import type { Campaign, Import } from '../../api/types';
import { DialogButton, useCloseDialog } from '../../ui/dialog';
import { Button } from '../../ui/button';
import { formatCount, formatCountOf, formatMoment, formatPercent } from '../../ui/format';
import { Badge, type BadgeLook } from '../../ui/indicators';
import { Card } from '../../ui/layout';
import { saveFile } from '../../ui/save-file';
import { Empty, Loaded, Note, ShowMore } from '../../ui/states';
import { type Column, Table } from '../../ui/table';
import { ActionButton } from '../../ui/toasts';
import { atCampaign } from '../campaign-data';
import { ImportOutcome } from './import-outcome';
import { isUnfinished, wouldShrink } from './list-upload';
import { MODES } from './upload-fields';
import { UploadSteps } from './upload-steps';

const STATUSES: Record<Import['status'], BadgeLook> = {
  queued: ['Queued', 'info'],
  running: ['Running', 'info'],
  done: ['Done', 'good'],
  failed: ['Failed', 'bad'],
};

const countColumn = (title: string, field: 'added' | 'removed' | 'users'): Column<Import> => ({
  title,
  numeric: true,
  cell: (record) => (record.status === 'done' ? formatCount(record[field]) : '–'),
});

const COLUMNS: Column<Import>[] = [
  { title: 'Uploaded', cell: ({ createdAt }) => formatMoment(createdAt) },
  {
    title: 'Action',
    cell: ({ mode, dryRun }) => (
      <>
        {mode && MODES[mode]} {dryRun && <span className="muted">(check only)</span>}
      </>
    ),
  },
  { title: 'Status', cell: (record) => <ImportStatus record={record} /> },
  countColumn('Added', 'added'),
  countColumn('Removed', 'removed'),
  countColumn('Users afterwards', 'users'),
];

export function AudienceCard({
  campaign,
  isEditable,
}: {
  campaign: Campaign;
  isEditable: boolean;
}): ReactNode {
  const { id, targeted, audience } = campaign;
  const imports = useInfiniteQuery({
    queryKey: ['campaigns', 'imports', id],
    queryFn: ({ pageParam: cursor }) =>
      bodyOf(
        api.GET('/v1/campaigns/{id}/audience/imports', {
          params: { ...atCampaign(id), query: { cursor, limit: 10 } },
        }),
      ),
    ...BY_CURSOR,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    refetchInterval: ({ state }) =>
      state.data?.pages.some(({ items }) => items.some(isUnfinished)) && POLL_MS,
  });
  const lastApplied = imports.data?.find(({ status, dryRun }) => status === 'done' && !dryRun)?.id;
  useEffect(() => {
    if (lastApplied !== undefined) void refresh('campaigns', 'one', id);
  }, [id, lastApplied]);
  const download = async (): Promise<void> =>
    saveFile(
      `${id}-audience.csv`,
      await bodyOf(api.GET('/v1/campaigns/{id}/audience', { params: atCampaign(id), parseAs: 'blob' })),
    );
  return (
    <Card
      title="Audience"
      actions={
        <>
          {audience.users > 0 && <ActionButton action={download}>Download list</ActionButton>}
          {isEditable && (
            <DialogButton label="Upload a list" title="Upload a list">
              <UploadSteps campaignId={id} />
            </DialogButton>
          )}
        </>
      }
    >
      {audience.users > 0 && <p>{formatCountOf(audience.users, 'user')} on the list.</p>}
      {targeted && audience.users === 0 && (
        <Note tone="warning">This campaign is targeted and its list is empty, so it reaches no one.</Note>
      )}
      {!targeted && audience.users > 0 && (
        <Note tone="warning">
          This campaign is not targeted, so everyone sees it, whatever its list says.
        </Note>
      )}
      <Loaded query={imports}>
        {(records) =>
          records.length === 0 ? (
            <Empty title="No list uploaded">
              A targeted campaign is shown only to the users on its list.
            </Empty>
          ) : (
            <Table label="Uploads" rows={records} rowKey={(record) => record.id} columns={COLUMNS} />
          )
        }
      </Loaded>
      <ShowMore list={imports} />
    </Card>
  );
}

function ImportStatus({ record }: { record: Import }): ReactNode {
  return (
    <>
      <Badge
        look={record.dryRun && wouldShrink(record) ? ['Under half', 'warning'] : STATUSES[record.status]}
      />{' '}
      {record.status === 'running' && formatPercent(record.progress)}
      {record.status === 'failed' && (
        <DialogButton label="See why" title="Why the upload stopped" look="quiet">
          <FailedImport record={record} />
        </DialogButton>
      )}
    </>
  );
}

function FailedImport({ record }: { record: Import }): ReactNode {
  return (
    <div className="stack">
      <ImportOutcome record={record} />
      <footer className="actions">
        <Button onClick={useCloseDialog()}>Close</Button>
      </footer>
    </div>
  );
}
