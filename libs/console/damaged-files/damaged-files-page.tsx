import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { refresh } from '../api/cache';
import { api, bodyOf } from '../api/client';
import { keepFresh } from '../api/freshness';
import type { Schemas } from '../api/types';
import { DialogButton, DialogForm } from '../ui/dialog';
import { formatCount, formatMoment } from '../ui/format';
import { PageHeader } from '../ui/layout';
import { Empty, Loaded } from '../ui/states';
import { type Column, PagedTable } from '../ui/table';
import { announce } from '../ui/toasts';
import { kindOf } from './file-kinds';

type DamagedFile = Schemas['DamagedFile'];

const COLUMNS: Column<DamagedFile>[] = [
  { title: 'File', cell: ({ key }) => <code>{key}</code> },
  { title: 'Holds', cell: (file) => <Contents file={file} /> },
  { title: 'Holds up', cell: ({ key }) => kindOf(key).holdsUp },
  { title: 'Found', cell: ({ foundAt }) => formatMoment(foundAt) },
  { title: 'Action', numeric: true, cell: ({ key }) => <AbandonButton fileKey={key} /> },
];

keepFresh('damaged-files');

export function DamagedFilesPage(): ReactNode {
  const files = useQuery({
    queryKey: ['damaged-files'],
    queryFn: () => bodyOf(api.GET('/v1/damaged-files')),
  });
  return (
    <div className="stack">
      <PageHeader title="Damaged files">
        Stored files that are missing or fail their checksum. One that is put back from a backup leaves this
        list within a minute.
      </PageHeader>
      <div className="card stack">
        <Loaded query={files}>
          {({ count, items }) =>
            count === 0 ? (
              <Empty title="No damaged files" />
            ) : (
              <>
                <PagedTable
                  label="Damaged files"
                  columns={COLUMNS}
                  rows={items}
                  rowKey={({ key }) => key}
                  isCut={count > items.length}
                />
                {count > items.length && <p>There are {formatCount(count)} in all.</p>}
              </>
            )
          }
        </Loaded>
      </div>
    </div>
  );
}

function Contents({ file: { key, campaignId, segmentId } }: { file: DamagedFile }): ReactNode {
  if (campaignId !== null) return <Link to={`/campaigns/${campaignId}`}>The list of {campaignId}</Link>;
  if (segmentId !== null) return <Link to={`/segments/${segmentId}`}>The segment {segmentId}</Link>;
  return kindOf(key).holds;
}

function AbandonButton({ fileKey }: { fileKey: string }): ReactNode {
  const abandon = async (): Promise<void> => {
    const { abandoned } = await bodyOf(
      api.POST('/v1/damaged-files/abandon', { body: { keys: [fileKey] } }),
    ).finally(() => refresh('damaged-files'));
    announce(abandoned.length > 0 ? 'File given up.' : 'The file is whole again, or was given up already.');
  };
  return (
    <DialogButton label="Give up" aria-label={`Give up ${fileKey}`} title="Give up this file?">
      <DialogForm submit="Give up" look="danger" action={abandon}>
        <code>{fileKey}</code>
        <p>{kindOf(fileKey).loss}</p>
        <p>This cannot be undone. If a backup has the file, put it back instead.</p>
      </DialogForm>
    </DialogButton>
  );
}
