import { type ReactNode, use } from 'react';
import type { Query } from '../../api/types';
import { CallerContext } from '../../session/caller';
import { Badge, type BadgeLook, Progress } from '../../ui/indicators';
import { Note } from '../../ui/states';
import { COMPARISONS, type Selection, describeSelection } from '../selection/selection';
import type { LabelOf } from '../selection/value-labels';

export const QUERY_STATUSES: Record<Query['status'], BadgeLook> = {
  new: ['Waiting', 'info'],
  in_queue: ['Queued', 'info'],
  processing: ['Running', 'info'],
  processed: ['Finished', 'good'],
  failed: ['Failed', 'bad'],
  cancelled: ['Cancelled', 'neutral'],
};

const ENGINES = { duckdb: undefined, trino: 'Trino', athena: 'Athena' };

export function queryTitle(query: Query, labelOf: LabelOf): string {
  return query.name ?? describeSelection(query.endpoints[0]?.params as unknown as Selection, labelOf);
}

/** What tells queries of one period apart, besides their filters. */
export function describeOptions({ endpoints }: Query): string {
  const { timeZone, params } = endpoints[0] as Query['endpoints'][number];
  const { compare } = params as Partial<Selection>;
  const panels = endpoints.length === 1 && endpoints[0]?.path.slice(1);
  return [timeZone, compare && `against ${COMPARISONS[compare].toLowerCase()}`, panels && `${panels} only`]
    .filter(Boolean)
    .join(' · ');
}

export function QueryFacts({ query: { user, shared, expiresAt, endpoints } }: { query: Query }): ReactNode {
  const isOwn = use(CallerContext).user === user;
  const engine = endpoints.map((endpoint) => endpoint.engine && ENGINES[endpoint.engine]).find(Boolean);
  return (
    <>
      {engine && <span>Run on {engine}</span>}
      {expiresAt && (
        <span>Kept until {new Date(expiresAt).toLocaleDateString(undefined, { dateStyle: 'medium' })}</span>
      )}
      {shared && <Badge look={[isOwn ? 'Shared' : `Shared by ${user}`, 'info']} />}
    </>
  );
}

export function QueryStatus({ query: { status, progress, error, endpoints } }: { query: Query }): ReactNode {
  if (status === 'processed')
    return (
      <p className="unseen" role="status">
        All panels are ready.
      </p>
    );
  if (status === 'failed') return <Note tone="bad">The query failed. {error}</Note>;
  if (status === 'cancelled')
    return <Note tone="neutral">This query was cancelled before it had finished.</Note>;
  const ready = endpoints.filter(({ result }) => result).length;
  const labels = {
    new: 'Waiting for your earlier queries to finish',
    in_queue: 'Waiting for its turn',
    processing: `${ready} of ${endpoints.length} panels ready`,
  };
  return (
    <div className="card">
      <Progress label={labels[status]} value={progress} />
      <small>This runs in the background. You can leave, and find it again under History.</small>
    </div>
  );
}
