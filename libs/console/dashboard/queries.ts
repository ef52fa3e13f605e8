import { POLL_MS, cache, refresh } from '../api/cache';
import { api, bodyOf } from '../api/client';
import type { BodyOf, Query } from '../api/types';
import { type Endpoint, isUnderway } from './report';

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

export function readQuery(queryId: string): Promise<Query> {
  return bodyOf(api.GET('/v1/reports/queries/{queryId}', at(queryId)));
}

export function submitQuery(body: BodyOf<'Queries_submit'>, idempotencyKey?: string): Promise<Query> {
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

export function rerunQuery(queryId: string): Promise<Query> {
  return remember(api.POST('/v1/reports/queries/{queryId}/rerun', at(queryId)));
}

export async function deleteQuery(queryId: string): Promise<void> {
  await api.DELETE('/v1/reports/queries/{queryId}', at(queryId));
  cache.removeQueries({ queryKey: ['query', queryId] });
  void refresh('history');
}

export function readCsv(queryId: string, index: number): Promise<Blob> {
  return bodyOf(
    api.GET('/v1/reports/queries/{queryId}/endpoints/{index}/csv', {
      params: { path: { queryId, index } },
      parseAs: 'blob',
    }),
  );
}

/** The service writes CSV that is safe in a spreadsheet only for deferred queries, so a short-lived one is made. */
export async function exportCsv({ path, params }: Endpoint): Promise<Blob> {
  let query = await bodyOf(
    api.POST('/v1/reports/queries', { body: { name: 'CSV download', endpoints: [{ path, params }] } }),
  );
  try {
    while (isUnderway(query)) {
      await new Promise((resolve) => setTimeout(resolve, POLL_MS / 2));
      query = await readQuery(query.queryId);
    }
    if (query.status !== 'processed') throw new Error(query.error ?? 'The download was cancelled.');
    return await readCsv(query.queryId, 0);
  } finally {
    // If this fails, the query only stays in the history until it expires.
    await deleteQuery(query.queryId).catch(() => undefined);
  }
}
