import { useInfiniteQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { NavLink } from 'react-router';
import { BY_CURSOR, POLL_MS } from '../../api/cache';
import { api, bodyOf } from '../../api/client';
import { formatMoment } from '../../ui/format';
import { Badge } from '../../ui/indicators';
import { Card } from '../../ui/layout';
import { Loaded, ShowMore } from '../../ui/states';
import { isUnderway } from '../report';
import { useValueLabels } from '../selection/value-labels';
import { QUERY_STATUSES, describeOptions, queryTitle } from './query-status';

export function History(): ReactNode {
  return (
    <aside className="stack" aria-label="Queries">
      <QueryList
        title="Saved"
        filter={{ favorite: 'true' }}
        whenEmpty="Save a query to keep its figures for good."
      />
      <QueryList
        title="Shared"
        filter={{ shared: 'true' }}
        whenEmpty="Queries that you or your colleagues share appear here."
      />
      <QueryList
        title="History"
        filter={{ favorite: 'false' }}
        whenEmpty="Long periods run in the background, and are kept here for 90 days."
      />
    </aside>
  );
}

interface QueryListProps {
  readonly title: string;
  readonly filter: { favorite?: 'true' | 'false'; shared?: 'true' };
  readonly whenEmpty: string;
}

function QueryList({ title, filter, whenEmpty }: QueryListProps): ReactNode {
  const labelOf = useValueLabels();
  const list = useInfiniteQuery({
    queryKey: ['history', filter],
    queryFn: ({ pageParam: cursor }) =>
      bodyOf(api.GET('/v1/reports/queries', { params: { query: { ...filter, cursor, limit: 10 } } })),
    ...BY_CURSOR,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    refetchInterval: ({ state }) =>
      state.data?.pages.some(({ items }) => items.some(isUnderway)) && 2 * POLL_MS,
  });
  return (
    <Card title={title}>
      <Loaded query={list} lines={2}>
        {(queries) =>
          queries.length === 0 ? (
            <small>{whenEmpty}</small>
          ) : (
            <ul className="query-list">
              {queries.map((query) => (
                <li key={query.queryId}>
                  <NavLink to={`/dashboard/${query.queryId}`}>
                    <span>{queryTitle(query, labelOf)}</span>
                    {filter.shared && <small>by {query.user}</small>}
                    <small>{describeOptions(query)}</small>
                    <small>{formatMoment(query.createdAt)}</small>
                    {query.status !== 'processed' && <Badge look={QUERY_STATUSES[query.status]} />}
                  </NavLink>
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
      <ShowMore list={list} />
    </Card>
  );
}
