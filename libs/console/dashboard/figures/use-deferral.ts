import { hashKey, skipToken, useQuery } from '@tanstack/react-query';
import { fieldFaults } from '../../api/api-error';
import { cache } from '../../api/cache';
import { api, bodyOf, newRequestId } from '../../api/client';
import type { Query } from '../../api/types';
import { useVisitMark } from '../../ui/use-visit-mark';
import { submitQuery } from '../queries';
import { endpointsFor } from '../report';
import type { Selection } from '../selection/selection';

/** Marks a visit to the dashboard that must not start a query unasked, since its query may have been stopped on purpose. */
export const HAS_HAD_QUERY = 'has-had-query';

interface Deferral {
  /** Null when there is none, and none will be started unasked. */
  readonly queryId: string | null | undefined;
  readonly error: Error | null;
  readonly retry: () => Promise<unknown>;
  readonly startAnew: (idempotencyKey: string) => Promise<void>;
}

/** Other steps change one panel, and need no new query. */
function withoutSteps(endpoints: readonly { path: string; params: object }[]): string {
  return hashKey(
    endpoints.map(({ path, params }) => [path, { ...params, interval: undefined, limit: undefined }]),
  );
}

/** Only a query made today will do, since a named period means other days tomorrow. */
async function findTodays(selection: Selection, now: string): Promise<Query | undefined> {
  const wanted = withoutSteps(endpointsFor(selection));
  const day = new Intl.DateTimeFormat(undefined, { timeZone: selection.timeZone });
  const { items } = await bodyOf(api.GET('/v1/reports/queries', { params: { query: { limit: 100 } } }));
  return items.find(
    ({ status, asOf, createdAt, endpoints }) =>
      status !== 'failed' &&
      status !== 'cancelled' &&
      day.format(new Date(asOf ?? createdAt)) === day.format(new Date(now)) &&
      withoutSteps(endpoints) === wanted,
  );
}

/**
 * The deferred query for a selection that is too long for direct answers: the user's latest for it, or a new one.
 * `refusedAt` is when it was found too long, by the service's clock.
 */
export function useDeferral(selection: Selection, refusedAt: string | undefined): Deferral {
  const queryKey = ['deferral', withoutSteps(endpointsFor(selection)), refusedAt];
  const mayStart = !useVisitMark(HAS_HAD_QUERY, typeof cache.getQueryData(queryKey) === 'string');
  const start = (idempotencyKey: string): Promise<Query> =>
    submitQuery({ endpoints: endpointsFor(selection) }, idempotencyKey).catch((error: unknown) => {
      if (!fieldFaults(error).some(({ path }) => path.endsWith('.interval'))) throw error;
      // Too many steps are a fault of one panel, which then says so beside its menu.
      const endpoints = endpointsFor({ ...selection, interval: undefined, campaignsPer: undefined });
      return submitQuery({ endpoints }, idempotencyKey);
    });
  // A try whose answer was lost is found by the next.
  const findOrStart = async (now: string): Promise<string | null> =>
    ((await findTodays(selection, now)) ?? (mayStart ? await start(newRequestId()) : undefined))?.queryId ??
    null;
  const { data, error, refetch } = useQuery({
    queryKey,
    queryFn: refusedAt === undefined ? skipToken : () => findOrStart(refusedAt),
    staleTime: Infinity,
    gcTime: 0,
  });
  return {
    queryId: data,
    error,
    retry: refetch,
    startAnew: async (key) => void cache.setQueryData(queryKey, (await start(key)).queryId),
  };
}
