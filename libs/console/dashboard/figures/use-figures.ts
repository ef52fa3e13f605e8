import { hasCode } from '../../api/api-error';
import type { Query } from '../../api/types';
import { useDeferredQuery } from '../queries';
import { type Panel, type DataVersion, endpointsFor, hasSteps, isUnderway } from '../report';
import { type Selection, type Steps, selectionOf } from '../selection/selection';
import { useDeferral } from './use-deferral';
import { useDirectPanels } from './use-direct-panels';
import { usePanelInSteps } from './use-steps';

export interface Figures {
  /** What they show. */
  readonly selection: Selection;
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

/** The figures of the query with that id, in any other `steps`, or else of the `linked` selection. */
export function useFigures(linked: Selection, queryId: string | undefined, steps: Steps): Figures {
  const direct = useDirectPanels(linked, { isWanted: queryId === undefined });
  const deferral = useDeferral(linked, direct.isTooLong ? direct.dataVersion?.asOf : undefined);
  const deferred = useDeferredQuery(queryId ?? deferral.queryId ?? undefined);
  const opened = queryId === undefined ? undefined : deferred.data;
  const selection = opened ? { ...selectionOf(opened, deferred.dataUpdatedAt), ...steps } : linked;
  const inSteps = [
    usePanelInSteps(deferred.data, '/timeseries', selection),
    usePanelInSteps(deferred.data, '/campaigns', selection),
  ];
  if (queryId === undefined && !direct.isTooLong) {
    const hasAnyResult = direct.panels.some(({ result }) => result);
    const panels = direct.panels.filter(
      (panel) => panel.result || direct.isFetching || (hasAnyResult && hasSteps(panel)),
    );
    return {
      ...direct,
      selection,
      panels,
      isAbsent: false,
      retry: direct.refresh,
      refresh: () => direct.refresh(),
    };
  }
  const isAbsent = deferral.queryId === null || hasCode(deferred.error, 'not_found');
  const error = isAbsent ? null : (deferral.error ?? deferred.error);
  const query = isAbsent ? undefined : deferred.data;
  const isComing = query === undefined ? !isAbsent && error === null : isUnderway(query);
  return {
    selection,
    panels: ((query?.endpoints ?? endpointsFor(selection)) as Panel[])
      .filter(({ result }) => result || isComing)
      .map((panel) => inSteps.find((other) => other?.panel.path === panel.path)?.panel ?? panel),
    query,
    isAbsent,
    isFetching: isComing,
    error: error ?? inSteps.find((other) => other?.error)?.error ?? null,
    retry: deferral.error === null ? deferred.refetch : deferral.retry,
    refresh: deferral.startAnew,
  };
}
