import type { ReactNode } from 'react';
import type { Query } from '../../api/types';
import { type BadgeLook, Progress } from '../../ui/indicators';
import { Note } from '../../ui/states';
import { describeSelection, selectionOf } from '../selection/selection';

export const QUERY_STATUSES: Record<Query['status'], BadgeLook> = {
  new: ['Waiting', 'info'],
  in_queue: ['Queued', 'info'],
  processing: ['Running', 'info'],
  processed: ['Finished', 'good'],
  failed: ['Failed', 'bad'],
  cancelled: ['Cancelled', 'neutral'],
};

export function queryTitle(query: Query): string {
  return query.name ?? describeSelection(selectionOf(query));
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
