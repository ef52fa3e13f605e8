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
import { QUERY_STATUSES, queryTitle } from './query-status';

export function History(): ReactNode {
  return (
    <aside className="stack" aria-label="Your queries">
      <QueryList title="Saved" favorite="true" whenEmpty="Save a query to keep its figures for good." />
      <QueryList
        title="History"
        favorite="false"
        whenEmpty="Long periods run in the background, and are kept here for 90 days."
      />
    </aside>
  );
}

interface QueryListProps {
  readonly title: string;
  readonly favorite: 'true' | 'false';
  readonly whenEmpty: string;
}

function QueryList({ title, favorite, whenEmpty }: QueryListProps): ReactNode {
  const list = useInfiniteQuery({
    queryKey: ['history', favorite],
    queryFn: ({ pageParam: cursor }) =>
      bodyOf(api.GET('/v1/reports/queries', { params: { query: { favorite, cursor, limit: 10 } } })),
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
                    <span>{queryTitle(query)}</span>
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
