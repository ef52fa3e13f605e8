import type { ReactNode } from 'react';
import { api, bodyOf } from '../../api/client';
import type { Campaign, Import } from '../../api/types';
import { useImports } from '../../imports/import-data';
import { ImportStatus } from '../../imports/import-status';
import { revertColumn } from '../../imports/revert-column';
import { DialogButton } from '../../ui/dialog';
import { formatCount, formatCountOf, formatMoment } from '../../ui/format';
import { Card } from '../../ui/layout';
import { saveFile } from '../../ui/save-file';
import { Empty, Loaded, Note, ShowMore } from '../../ui/states';
import { type Column, Table } from '../../ui/table';
import { ActionButton } from '../../ui/toasts';
import { atCampaign, refreshCampaigns } from '../campaign-data';
import { MODES } from './upload-fields';
import { UploadSteps } from './upload-steps';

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
        {mode === null ? 'Revert' : MODES[mode]} {dryRun && <span className="muted">(check only)</span>}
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
  const imports = useImports({
    key: ['campaign', id],
    readPage: (cursor) =>
      bodyOf(
        api.GET('/v1/campaigns/{id}/audience/imports', {
          params: { ...atCampaign(id), query: { cursor, limit: 10 } },
        }),
      ),
    onApplied: refreshCampaigns,
  });
  const download = async (format: 'csv' | 'xlsx'): Promise<void> => {
    const params = { ...atCampaign(id), query: { format } };
    saveFile(
      `${id}-audience.${format}`,
      await bodyOf(api.GET('/v1/campaigns/{id}/audience', { params, parseAs: 'blob' })),
    );
  };
  return (
    <Card
      title="Audience"
      actions={
        <>
          {audience.users > 0 && (
            <>
              <ActionButton action={() => download('xlsx')}>Download for Excel</ActionButton>
              <ActionButton action={() => download('csv')}>Download CSV</ActionButton>
            </>
          )}
          {isEditable && (
            <DialogButton label="Upload a list" title="Upload a list">
              <UploadSteps campaign={campaign} />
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
            <Table
              label="Uploads"
              rows={records}
              rowKey={(record) => record.id}
              columns={isEditable ? [...COLUMNS, revertColumn(records, describeRevert)] : COLUMNS}
            />
          )
        }
      </Loaded>
      <ShowMore list={imports} />
    </Card>
  );
}

function describeRevert({ createdAt, users, added, removed }: Import): ReactNode {
  const before = formatCountOf(users - added + removed, 'user');
  return `The list goes back to the ${before} that it had before this change of ${formatMoment(createdAt)}. Any later change to it is undone too.`;
}
