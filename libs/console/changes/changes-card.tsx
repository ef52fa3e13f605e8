import type { ReactNode } from 'react';
import { api, bodyOf } from '../api/client';
import { usePages } from '../api/pages';
import { formatMoment } from '../ui/format';
import { Card } from '../ui/layout';
import { PagedList } from '../ui/paged-list';
import type { Column } from '../ui/table';
import { ACTIONS, type Change, fieldChanges } from './change-words';

const COLUMNS: Column<Change>[] = [
  { title: 'When', cell: ({ at }) => formatMoment(at) },
  { title: 'Who', cell: ({ actor }) => actor },
  { title: 'What', cell: (change) => <Description change={change} /> },
];

function Description({ change }: { change: Change }): ReactNode {
  const fields = (
    <ul>
      {fieldChanges(change).map(({ label, before, after }) => (
        <li key={label} className="field-change">
          <span className="muted">{label}:</span> {before !== undefined && <div>{before}</div>}{' '}
          {before !== undefined && after !== undefined && (
            <span role="img" aria-label="became">
              →
            </span>
          )}{' '}
          {after !== undefined && <div>{after}</div>}
        </li>
      ))}
    </ul>
  );
  const title = <strong>{ACTIONS[change.action]}</strong>;
  // It names every setting, which would push the edits apart.
  if (change.action === 'campaign.create')
    return (
      <details>
        <summary>{title}</summary>
        {fields}
      </details>
    );
  return (
    <>
      {title}
      {fields}
    </>
  );
}

/** A segment's changes are those `from` its creation, since a deleted one may have had its id. */
export function ChangesCard({
  of,
}: {
  of: { campaignId: string } | { segmentId: string; from: string };
}): ReactNode {
  // Under its owner's key, so that whatever refreshes the owner refreshes this too.
  const changes = usePages(['campaignId' in of ? 'campaigns' : 'segments', 'changes', of], (page) =>
    bodyOf(api.GET('/v1/changes', { params: { query: { ...of, ...page } } })),
  );
  return (
    <Card title="Changes" className="changes">
      <PagedList label="Changes" list={changes} columns={COLUMNS} empty="No changes on record" />
    </Card>
  );
}
