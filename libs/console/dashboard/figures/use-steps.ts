import { skipToken, useQuery } from '@tanstack/react-query';
import { hasCode } from '../../api/api-error';
import { api, bodyOf, newRequestId } from '../../api/client';
import type { BodyOf, Query } from '../../api/types';
import { deleteQuery, submitQuery } from '../queries';
import { type Endpoint, type Panel, endpointsFor } from '../report';
import type { Selection } from '../selection/selection';

/** Directly if it can be, and otherwise as a query that is not kept. A named period means what it did at `asOf`. */
async function readPanel({ path, params }: Endpoint, asOf: string, signal: AbortSignal): Promise<unknown> {
  try {
    const body = { ...params, asOf } as BodyOf<'Panels_summary'>;
    return await bodyOf<unknown>(api.POST(`/v1/analytics${path}`, { body, signal }));
  } catch (error) {
    if (!hasCode(error, 'use_deferred_query')) throw error;
  }
  const { version } = await bodyOf(api.GET('/v1/analytics/version'));
  const { queryId } = await submitQuery({ endpoints: [{ path, params }], version, asOf }, newRequestId());
  const ended = await api
    .follow('/v1/reports/queries/{queryId}', { params: { path: { queryId } }, signal })
    // Left behind, it only shows in the history.
    .finally(() => deleteQuery(queryId).catch(() => undefined));
  if (ended.error !== null) throw new Error(ended.error);
  return ended.endpoints[0]?.result;
}

/** One of a query's panels in the steps that the selection asks for. Undefined where the query itself has those. */
export function usePanelInSteps(
  query: Query | undefined,
  path: '/timeseries' | '/campaigns',
  selection: Selection,
): { panel: Panel; error: Error | null } | undefined {
  const own = query?.endpoints.find((endpoint) => endpoint.path === path)?.params as
    Endpoint['params'] | undefined;
  const { interval, limit } =
    endpointsFor(selection).find((endpoint) => endpoint.path === path)?.params ?? {};
  const isChosen = path === '/campaigns' || selection.interval !== undefined;
  const wanted = own &&
    isChosen &&
    own.interval !== interval && { path, params: { ...own, interval, limit } };
  const { data, error } = useQuery({
    queryKey: ['panel-in-steps', query?.queryId, wanted],
    queryFn:
      wanted && query ? ({ signal }) => readPanel(wanted, query.asOf ?? query.createdAt, signal) : skipToken,
    staleTime: Infinity,
  });
  if (!wanted) return undefined;
  return {
    panel: { ...wanted, result: data, isRecomputed: true, hasFailed: error !== null } as Panel,
    error,
  };
}
