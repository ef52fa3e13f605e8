import type { PropsWithChildren, ReactNode } from 'react';
import { api, bodyOf } from '../api/client';
import type { Import } from '../api/types';
import { CampaignName } from '../campaigns/campaign-facts';
import { useImports } from '../imports/import-data';
import { ImportOrigin, ImportStatus } from '../imports/import-status';
import { revertColumn } from '../imports/revert-column';
import { DialogButton } from '../ui/dialog';
import { formatCount, formatCountOf, formatMoment } from '../ui/format';
import { Card } from '../ui/layout';
import { saveFile } from '../ui/save-file';
import { Empty, Loaded, ShowMore } from '../ui/states';
import { type Column, Table } from '../ui/table';
import { ActionButton } from '../ui/toasts';
import { MODES } from './upload-fields';
import { UploadSteps } from './upload-steps';
import { OWNERS, type UserList } from './user-list';

const countColumn = (title: string, field: 'added' | 'removed' | 'users'): Column<Import> => ({
  title,
  numeric: true,
  cell: (record) => (record.status === 'done' ? formatCount(record[field]) : '–'),
});

const COLUMNS: Column<Import>[] = [
  { title: 'Uploaded', cell: (record) => <ImportOrigin record={record} /> },
  {
    title: 'Action',
    cell: ({ mode, copyOf }) => {
      if (copyOf !== null)
        return (
          <>
            Copy from <CampaignName id={copyOf} />
          </>
        );
      return mode === null ? 'Revert' : MODES[mode];
    },
  },
  { title: 'Status', cell: (record) => <ImportStatus record={record} /> },
  countColumn('Added', 'added'),
  countColumn('Removed', 'removed'),
  countColumn('Users afterwards', 'users'),
];

interface ListCardProps extends PropsWithChildren {
  readonly title: string;
  readonly list: UserList;
  readonly isEditable: boolean;
  /** Said while nothing has been uploaded. */
  readonly purpose: string;
}

/** A list's size and uploads, with the means to download, change and revert it. */
export function ListCard({ title, list, isEditable, purpose, children }: ListCardProps): ReactNode {
  const { id, users } = list;
  const owner = OWNERS[list.owner];
  const imports = useImports({
    key: [list.owner, id],
    readPage: (cursor) =>
      bodyOf(
        api.GET(owner.imports, { params: { path: { id }, query: { cursor, limit: 10, dryRuns: 'false' } } }),
      ),
    onApplied: owner.refresh,
  });
  const download = async (format: 'csv' | 'xlsx'): Promise<void> => {
    const params = { path: { id }, query: { format } };
    saveFile(
      `${id}-${owner.fileName}.${format}`,
      await bodyOf(api.GET(owner.members, { params, parseAs: 'blob' })),
    );
  };
  return (
    <Card
      title={title}
      actions={
        <>
          {users > 0 && (
            <>
              <ActionButton action={() => download('xlsx')}>Download for Excel</ActionButton>
              <ActionButton action={() => download('csv')}>Download CSV</ActionButton>
            </>
          )}
          {isEditable && (
            <DialogButton label="Upload a list" title="Upload a list">
              <UploadSteps list={list} />
            </DialogButton>
          )}
        </>
      }
    >
      {users > 0 && <p>{formatCountOf(users, 'user')} on the list.</p>}
      {children}
      <Loaded query={imports}>
        {(records) =>
          records.length === 0 ? (
            <Empty title="No list uploaded">{purpose}</Empty>
          ) : (
            <Table
              label="Uploads"
              rows={records}
              rowKey={(record) => record.id}
              columns={
                isEditable
                  ? [...COLUMNS, revertColumn(records, (record) => describeRevert(record, list))]
                  : COLUMNS
              }
            />
          )
        }
      </Loaded>
      <ShowMore list={imports} />
    </Card>
  );
}

function describeRevert(
  { createdAt, fileName, users, added, removed }: Import,
  { isOptOut }: UserList,
): ReactNode {
  const change = fileName === null ? 'this change' : `the upload “${fileName}”`;
  const effect = isOptOut ? ' Those who have opted out since will be shown campaigns again.' : '';
  const before = formatCountOf(users - added + removed, 'user');
  return `The list goes back to the ${before} that it had before ${change} of ${formatMoment(createdAt)}. Any later change to it is undone too.${effect}`;
}
