import type { ReactNode } from 'react';
import { useNavigate, useParams, useSearchParams } from 'react-router';
import { OrderConflictsNote } from '../orders/order-conflicts';
import { useIsStaff } from '../session/caller';
import { formatInZone } from '../ui/format';
import { PageHeader } from '../ui/layout';
import { Empty, Failure, Note } from '../ui/states';
import { ActionButton } from '../ui/toasts';
import { type Figures, useFigures } from './figures/use-figures';
import { History } from './history/history';
import { QueryActions, SelectionActions } from './history/query-actions';
import { QueryFacts, QueryStatus, queryTitle } from './history/query-status';
import { PanelCard } from './panels/panel-card';
import type { PanelPath } from './report';
import { type Selecting, describePeriod, linkTo, linkToQuery, stepsInLink } from './selection/selection';
import { SelectionBar } from './selection/selection-bar';
import { inDashboardWords } from './selection/selection-faults';
import { useLinkedSelection } from './selection/use-selection';
import { useValueLabels } from './selection/value-labels';

/** These count page views, which are the shop's and not a campaign's. */
const PAGE_PANELS: readonly PanelPath[] = ['/filters', '/articles', '/categories'];

/** Shows either the selection in the address or one query, in one tree so that the focus outlives the switch. */
export function Dashboard(): ReactNode {
  const navigate = useNavigate();
  const isStaff = useIsStaff();
  const labelOf = useValueLabels();
  const { queryId } = useParams();
  const linked = useLinkedSelection({ isInUse: queryId === undefined });
  const [search] = useSearchParams();
  const figures = useFigures(linked, queryId, stepsInLink(search));
  const { selection, panels, query, error } = figures;
  const opened = queryId === undefined ? undefined : query;
  const selecting: Selecting = {
    selection,
    select: (next) => void navigate(linkTo(next)),
    adjust: (steps) => {
      const next = { ...selection, ...steps };
      void navigate(queryId === undefined ? linkTo(next) : linkToQuery(queryId, next));
    },
  };
  const period = panels.find(({ result }) => result)?.result?.period;
  const asOf = figures.dataVersion?.asOf ?? query?.asOf;
  return (
    <div className="dashboard">
      <div className="stack">
        <PageHeader
          title={opened === undefined ? 'Dashboard' : queryTitle(opened, labelOf)}
          actions={
            queryId === undefined ? (
              <SelectionActions selection={selection} figures={figures} />
            ) : (
              opened && <QueryActions key={queryId} query={opened} />
            )
          }
        >
          {period && <strong>{describePeriod(period)}</strong>}
          {period && asOf && <span>Figures as of {formatInZone(asOf, selection.timeZone)}</span>}
          {opened && <QueryFacts query={opened} />}
        </PageHeader>
        <OrderConflictsNote />
        <SelectionBar panels={panels} {...selecting} />
        <Failure error={error && inDashboardWords(error, selection)} retry={figures.retry} />
        {figures.isAbsent && (queryId === undefined ? <NotStarted figures={figures} /> : <NoSuchQuery />)}
        {query && <QueryStatus query={query} />}
        <div className="panels">
          {panels
            .filter(({ path }) => isStaff || !PAGE_PANELS.includes(path))
            .map((panel, index) => (
              <PanelCard key={`${index}${panel.path}`} panel={panel} {...selecting} />
            ))}
        </div>
      </div>
      <History />
    </div>
  );
}

function NotStarted({ figures }: { figures: Figures }): ReactNode {
  return (
    <Note tone="info">
      <p>This period holds too many events to show at once.</p>
      <ActionButton action={({ requestId }) => figures.refresh(requestId)}>
        Run it in the background
      </ActionButton>
    </Note>
  );
}

function NoSuchQuery(): ReactNode {
  return (
    <Empty title="This query is not in your history">
      It was deleted, has expired, or belongs to someone who has not shared it.
    </Empty>
  );
}
