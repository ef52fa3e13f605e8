import { hashKey, skipToken, useQuery } from '@tanstack/react-query';
import { useLocation } from 'react-router';
import { cache } from '../../api/cache';
import { api, bodyOf, newRequestId } from '../../api/client';
import type { Query } from '../../api/types';
import { submitQuery } from '../queries';
import { endpointsFor } from '../report';
import type { Selection } from '../selection/selection';

/** The state of a visit to the dashboard that must not start a query unasked. */
export const AFTER_DELETION = 'after-deletion';

interface Deferral {
  /** Null when there is none, and none will be started unasked. */
  readonly queryId: string | null | undefined;
  readonly error: Error | null;
  readonly retry: () => Promise<unknown>;
  readonly startAnew: (idempotencyKey: string) => Promise<void>;
}

/** Only a query made today will do, since a named period means other days tomorrow. */
async function findTodays(selection: Selection, now: string): Promise<Query | undefined> {
  const wanted = hashKey(endpointsFor(selection));
  const day = new Intl.DateTimeFormat(undefined, { timeZone: selection.timeZone });
  const { items } = await bodyOf(api.GET('/v1/reports/queries', { params: { query: { limit: 100 } } }));
  return items.find(
    ({ status, asOf, createdAt, endpoints }) =>
      status !== 'failed' &&
      status !== 'cancelled' &&
      day.format(new Date(asOf ?? createdAt)) === day.format(new Date(now)) &&
      hashKey(endpoints.map(({ path, params }) => ({ path, params }))) === wanted,
  );
}

/**
 * The deferred query for a selection that is too long for direct answers: the user's latest for it, or a new one.
 * `refusedAt` is when it was found too long, by the service's clock.
 */
export function useDeferral(selection: Selection, refusedAt: string | undefined): Deferral {
  const mayStart = useLocation().state !== AFTER_DELETION;
  const start = (idempotencyKey: string): Promise<Query> =>
    submitQuery({ endpoints: endpointsFor(selection) }, idempotencyKey);
  // A try whose answer was lost is found by the next.
  const findOrStart = async (now: string): Promise<string | null> =>
    ((await findTodays(selection, now)) ?? (mayStart ? await start(newRequestId()) : undefined))?.queryId ??
    null;
  const queryKey = ['deferral', selection, refusedAt];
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
