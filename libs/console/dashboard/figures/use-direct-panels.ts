import { skipToken, useQueries, useQuery } from '@tanstack/react-query';
import { hasCode } from '../../api/api-error';
import { api, bodyOf } from '../../api/client';
import type { BodyOf } from '../../api/types';
import { type DataVersion, type Panel, endpointsFor } from '../report';
import type { Selection } from '../selection/selection';

/** Figures stay as they are while they are on screen, and are asked for afresh on the next visit. */
const WHILE_SHOWN = { staleTime: Infinity, gcTime: 0, refetchOnWindowFocus: false };

interface DirectPanels {
  readonly panels: Panel[];
  readonly dataVersion: DataVersion | undefined;
  readonly isTooLong: boolean;
  readonly isFetching: boolean;
  readonly error: Error | null;
  readonly refresh: () => Promise<unknown>;
}

/** Asks for every panel as of one version of the data, so that they agree with each other and can be saved. */
export function useDirectPanels(selection: Selection, { isWanted }: { isWanted: boolean }): DirectPanels {
  const endpoints = endpointsFor(selection);
  const current = useQuery({
    // By the summary's parameters, so that a choice within one panel leaves the others as they are.
    queryKey: ['data-version', isWanted && endpoints[0].params],
    queryFn: isWanted ? () => bodyOf(api.GET('/v1/analytics/version')) : skipToken,
    ...WHILE_SHOWN,
  });
  const answers = useQueries({
    queries: endpoints.map(({ path, params }) => {
      const body = { ...params, ...current.data } as BodyOf<'Panels_summary'>;
      const read = ({ signal }: { signal: AbortSignal }): Promise<unknown> =>
        bodyOf<unknown>(api.POST(`/v1/analytics${path}`, { body, signal }));
      return { queryKey: ['panel', path, body], queryFn: current.data ? read : skipToken, ...WHILE_SHOWN };
    }),
  });
  const requests = [current, ...answers];
  return {
    panels: endpoints.map(
      (endpoint, index) =>
        ({ ...endpoint, result: answers[index]?.data, hasFailed: answers[index]?.isError }) as Panel,
    ),
    dataVersion: current.data,
    isTooLong: answers.some(({ error }) => hasCode(error, 'use_deferred_query')),
    isFetching: requests.some(({ isFetching }) => isFetching),
    error: requests.find(({ isError }) => isError)?.error ?? null,
    refresh: current.refetch,
  };
}
