import type { ReactNode } from 'react';
import { api, bodyOf } from '../api/client';
import { usePages } from '../api/pages';
import { CampaignName } from '../campaigns/campaign-facts';
import { formatMoment } from '../ui/format';
import { Card } from '../ui/layout';
import { PagedList } from '../ui/paged-list';
import type { Column } from '../ui/table';
import { ACTIONS, type Change, type FieldChange, fieldChanges } from './change-words';

const COLUMNS: Column<Change>[] = [
  { title: 'When', cell: ({ at }) => formatMoment(at) },
  { title: 'Who', cell: ({ actor }) => actor },
  { title: 'What', cell: (change) => <Description change={change} /> },
];

export function FieldChanges({ changes }: { changes: readonly FieldChange[] }): ReactNode {
  return (
    <ul>
      {changes.map(({ label, before, after }) => (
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
}

function Description({ change }: { change: Change }): ReactNode {
  const fields = <FieldChanges changes={fieldChanges(change)} />;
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

/** An advertiser's changes are of many campaigns. */
const SUBJECT: Column<Change> = {
  title: 'What',
  cell: (change) => (
    <>
      {change.campaignId !== undefined && (
        <small>
          <CampaignName id={change.campaignId} />
        </small>
      )}
      <Description change={change} />
    </>
  ),
};

/** A segment's changes are those `from` its creation, since a deleted one may have had its id. */
export function ChangesCard({
  of,
}: {
  of: { campaignId: string } | { advertiserId: string } | { segmentId: string; from: string };
}): ReactNode {
  const owner = 'campaignId' in of ? 'campaigns' : 'advertiserId' in of ? 'advertisers' : 'segments';
  // Under its owner's key, so that whatever refreshes the owner refreshes this too.
  const changes = usePages([owner, 'changes', of], (page) =>
    bodyOf(api.GET('/v1/changes', { params: { query: { ...of, ...page } } })),
  );
  const columns = owner === 'advertisers' ? COLUMNS.with(-1, SUBJECT) : COLUMNS;
  return (
    <Card title="Changes" className="changes">
      <PagedList label="Changes" list={changes} columns={columns} empty="No changes on record" />
    </Card>
  );
}
