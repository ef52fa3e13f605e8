import { type UseQueryResult, skipToken, useQuery } from '@tanstack/react-query';
import { hasCode } from '../api/api-error';
import { POLL_MS, cache, refresh } from '../api/cache';
import { api, bodyOf } from '../api/client';
import type { BodyOf, Query } from '../api/types';
import { isUnderway } from './report';

const at = (queryId: string): { params: { path: { queryId: string } } } => ({
  params: { path: { queryId } },
});

async function remember(request: Promise<{ data?: Query }>): Promise<Query> {
  const query = await bodyOf(request);
  const queryKey = ['query', query.queryId];
  // A poll that set out before the change would put the old state back.
  await cache.cancelQueries({ queryKey });
  cache.setQueryData(queryKey, query);
  void refresh('history');
  return query;
}

/** A deferred query with its results, followed until it ends. */
export function useDeferredQuery(queryId: string | undefined): UseQueryResult<Query> {
  return useQuery({
    queryKey: ['query', queryId],
    queryFn:
      queryId === undefined ? skipToken : () => bodyOf(api.GET('/v1/reports/queries/{queryId}', at(queryId))),
    refetchInterval: ({ state }) => isUnderway(state.data) && !hasCode(state.error, 'not_found') && POLL_MS,
  });
}

export function submitQuery(body: BodyOf<'Queries_submit'>, idempotencyKey: string): Promise<Query> {
  return remember(
    api.POST('/v1/reports/queries', { body, params: { header: { 'Idempotency-Key': idempotencyKey } } }),
  );
}

export function changeQuery(queryId: string, body: BodyOf<'Queries_change'>): Promise<Query> {
  return remember(api.PATCH('/v1/reports/queries/{queryId}', { ...at(queryId), body }));
}

export function cancelQuery(queryId: string): Promise<Query> {
  return remember(api.POST('/v1/reports/queries/{queryId}/cancel', at(queryId)));
}

export function rerunQuery(queryId: string, idempotencyKey: string): Promise<Query> {
  const params = { path: { queryId }, header: { 'Idempotency-Key': idempotencyKey } };
  return remember(api.POST('/v1/reports/queries/{queryId}/rerun', { params }));
}

export async function deleteQuery(queryId: string): Promise<void> {
  await api.DELETE('/v1/reports/queries/{queryId}', at(queryId)).catch((error: unknown) => {
    // Another tab, or an earlier try whose answer was lost, has done it.
    if (!hasCode(error, 'not_found')) throw error;
  });
  cache.removeQueries({ queryKey: ['query', queryId] });
  void refresh('history');
}
