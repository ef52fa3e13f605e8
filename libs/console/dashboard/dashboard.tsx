import { skipToken, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useParams, useSearchParams } from 'react-router';
import { hasCode } from '../api/api-error';
import { POLL_MS } from '../api/cache';
import { formatDays, formatMoment, lastDayBefore } from '../ui/format';
import { PageHeader } from '../ui/layout';
import { Empty, Failure, Loading } from '../ui/states';
import { History } from './history/history';
import { QueryActions, SaveSelection } from './history/query-actions';
import { QueryStatus, queryTitle } from './history/query-status';
import { PanelCard } from './panels/panel-card';
import { exportCsv, readCsv, readQuery } from './queries';
import { type Panel, isUnderway } from './report';
import { selectionInLink, selectionOf } from './selection/selection';
import { SelectionBar } from './selection/selection-bar';
import { useDirectPanels } from './use-direct-panels';

/** Shows either the selection in the link or a deferred query, in one tree so that the focus outlives the switch. */
export function Dashboard(): ReactNode {
  const { queryId } = useParams();
  const linked = selectionInLink(useSearchParams()[0]);
  const direct = useDirectPanels(queryId === undefined ? linked : undefined);
  const deferred = useQuery({
    queryKey: ['query', queryId],
    queryFn: queryId === undefined ? skipToken : () => readQuery(queryId),
    refetchInterval: ({ state }) => isUnderway(state.data) && !hasCode(state.error, 'not_found') && POLL_MS,
  });
  const isGone = hasCode(deferred.error, 'not_found');
  const query = isGone ? undefined : deferred.data;
  const panels = (query?.endpoints as Panel[] | undefined) ?? direct.panels;
  const period = panels.find(({ result }) => result)?.result?.period;
  const isWorking = query === undefined ? direct.error === null : isUnderway(query);
  return (
    <div className="dashboard">
      <div className="stack">
        <PageHeader
          title={query === undefined ? 'Dashboard' : queryTitle(query)}
          actions={
            query ? (
              <QueryActions key={queryId} query={query} />
            ) : (
              queryId === undefined && <SaveSelection selection={linked} />
            )
          }
        >
          {period && formatDays(period.from.slice(0, 10), lastDayBefore(period.to))}
          {query && <span>Figures as of {formatMoment(query.createdAt)}</span>}
        </PageHeader>
        <SelectionBar selection={query === undefined ? linked : selectionOf(query)} panels={panels} />
        <Failure error={direct.error} retry={direct.retry} />
        {isGone ? (
          <Empty title="This query is not in your history">
            It was deleted, has expired, or belongs to someone else.
          </Empty>
        ) : (
          <Failure error={deferred.error} retry={deferred.refetch} />
        )}
        {deferred.isLoading && <Loading lines={6} />}
        {query && <QueryStatus query={query} />}
        <div className="panels">
          {panels.map(
            (panel, index) =>
              (panel.result || isWorking) && (
                <PanelCard
                  key={index}
                  panel={panel}
                  readCsv={() => (query ? readCsv(query.queryId, index) : exportCsv(panel))}
                />
              ),
          )}
        </div>
      </div>
      <History />
    </div>
  );
}
