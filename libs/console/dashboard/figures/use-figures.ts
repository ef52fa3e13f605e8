import { hasCode } from '../../api/api-error';
import type { Query } from '../../api/types';
import { useDeferredQuery } from '../queries';
import { type Panel, type DataVersion, endpointsFor, isUnderway } from '../report';
import type { Selection } from '../selection/selection';
import { useDeferral } from './use-deferral';
import { useDirectPanels } from './use-direct-panels';

export interface Figures {
  /** Those that have a result, and those that are still to get one. */
  readonly panels: readonly Panel[];
  /** What they come from: direct answers, or a deferred query. */
  readonly dataVersion?: DataVersion;
  readonly query?: Query;
  /** They need a deferred query, and there is none. */
  readonly isAbsent: boolean;
  readonly isFetching: boolean;
  readonly error: Error | null;
  readonly retry: () => unknown;
  readonly refresh: (idempotencyKey: string) => Promise<unknown>;
}

/** The figures of the query with that id, or else of the selection. */
export function useFigures(selection: Selection, queryId: string | undefined): Figures {
  const direct = useDirectPanels(selection, { isWanted: queryId === undefined });
  const deferral = useDeferral(selection, direct.isTooLong ? direct.dataVersion?.asOf : undefined);
  const deferred = useDeferredQuery(queryId ?? deferral.queryId ?? undefined);
  if (queryId === undefined && !direct.isTooLong) {
    const panels = direct.panels.filter(({ result }) => result || direct.isFetching);
    return { ...direct, panels, isAbsent: false, retry: direct.refresh, refresh: () => direct.refresh() };
  }
  const isAbsent = deferral.queryId === null || hasCode(deferred.error, 'not_found');
  const error = isAbsent ? null : (deferral.error ?? deferred.error);
  const query = isAbsent ? undefined : deferred.data;
  const isComing = query === undefined ? !isAbsent && error === null : isUnderway(query);
  return {
    panels: ((query?.endpoints ?? endpointsFor(selection)) as Panel[]).filter(
      ({ result }) => result || isComing,
    ),
    query,
    isAbsent,
    isFetching: isComing,
    error,
    retry: deferral.error === null ? deferred.refetch : deferral.retry,
    refresh: deferral.startAnew,
  };
}
