import type { ReactNode } from 'react';
import { refresh } from '../../api/cache';
import { api, bodyOf } from '../../api/client';
import type { Import } from '../../api/types';
import { useAllowed } from '../../session/caller';
import { formatCount, formatCountOf, formatMoney } from '../../ui/format';
import { Card, PageHeader } from '../../ui/layout';
import { Empty, Loaded, ShowMore } from '../../ui/states';
import { type Column, Table } from '../../ui/table';
import { shortId } from '../faults';
import { useImports } from '../import-data';
import { ImportOrigin, ImportStatus } from '../import-status';
import { revertColumn } from '../revert-column';
import { describePeriod } from './history-outcome';
import { HistorySteps } from './history-steps';

const COLUMNS: Column<Import>[] = [
  { title: 'Started', cell: (record) => <ImportOrigin record={record} /> },
  { title: 'ID', cell: ({ id }) => <code title={id}>{shortId(id)}</code> },
  {
    title: 'Contents',
    cell: (record) =>
      record.revertOf === null
        ? (describePeriod(record, 'UTC') ?? '–')
        : `Revert of ${shortId(record.revertOf)}`,
  },
  { title: 'Status', cell: (record) => <ImportStatus record={record} /> },
  {
    title: 'Events added',
    numeric: true,
    cell: ({ status, added, removed }) => (status === 'done' ? formatCount(added - removed) : '–'),
  },
  {
    title: 'Revenue in the file',
    numeric: true,
    cell: ({ totals }) => (totals ? formatMoney(totals.revenue) : '–'),
  },
];

/** A file may also have fixed the currency, which comes with the caller. */
const refreshFigures = (): unknown => Promise.all([refresh('panel'), refresh('caller')]);

export function ImportsPage(): ReactNode {
  const mayImport = useAllowed('manage');
  const imports = useImports({
    key: ['events'],
    readPage: (cursor) =>
      bodyOf(api.GET('/v1/events/imports', { params: { query: { cursor, limit: 50, dryRuns: 'false' } } })),
    onApplied: refreshFigures,
  });
  return (
    <div className="stack">
      <PageHeader title="Imports">
        Past events, for analytics. A list of users is uploaded on its campaign’s page.
      </PageHeader>
      {mayImport && (
        <Card title="Import a history">
          <HistorySteps />
        </Card>
      )}
      <Card title="Earlier imports">
        <Loaded query={imports}>
          {(records) => {
            if (records.length === 0) return <Empty title="No history imported" />;
            const columns = mayImport ? [...COLUMNS, revertColumn(records, describeRevert)] : COLUMNS;
            return <Table label="Earlier imports" rows={records} rowKey={({ id }) => id} columns={columns} />;
          }}
        </Loaded>
        <ShowMore list={imports} />
      </Card>
    </div>
  );
}

function describeRevert({ id, revertOf, fileName, added }: Import): ReactNode {
  if (revertOf !== null) return null;
  return `The events of the import ${fileName === null ? shortId(id) : `“${fileName}”`}, which added ${formatCountOf(added, 'event')}, leave analytics and users’ activity. Any that another import also has stay. Saved queries keep their figures, and the file can be imported again.`;
}
