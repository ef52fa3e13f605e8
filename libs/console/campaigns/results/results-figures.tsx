import { skipToken, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { hasCode } from '../../api/api-error';
import { api, bodyOf } from '../../api/client';
import type { Budget, Campaign, Schemas } from '../../api/types';
import { TimeChart } from '../../dashboard/panels/time-chart';
import { type Selection, linkTo } from '../../dashboard/selection/selection';
import { useAllowed } from '../../session/caller';
import { formatCount, formatDays, formatMoney, formatPercent } from '../../ui/format';
import { Values } from '../../ui/layout';
import { Failure, Loaded, Note } from '../../ui/states';
import { useBudget } from '../campaign-data';
import { curveOfRun, curveOfToday, daysOfRun } from './results';
import { SpendChart } from './spend-chart';

/** Less often than the rest of the page, since each time it reads the campaign's events. */
const EVENTS_FRESH_MS = 60_000;

interface ResultsProps {
  readonly campaign: Campaign;
  readonly metric: 'spend' | 'impressions' | 'clicks';
  readonly isToday: boolean;
}

/** Spend by day is the statement's, which every reader of a campaign may see. The rest needs the scope `report`. */
export function Results(props: ResultsProps): ReactNode {
  const campaignId = props.campaign.id;
  const budget = useBudget(campaignId).data;
  const statement = useQuery({
    queryKey: ['campaigns', 'statement', campaignId],
    queryFn: () => bodyOf(api.GET('/v1/statement', { params: { query: { campaignId } } })),
  });
  return (
    <Loaded query={statement} lines={6}>
      {(read) => <Figures {...props} budget={budget} statement={read} nowMs={statement.dataUpdatedAt} />}
    </Loaded>
  );
}

interface FiguresProps extends ResultsProps {
  readonly budget: Budget | undefined;
  readonly statement: Schemas['Statement'];
  readonly nowMs: number;
}

function Figures({ campaign, metric, isToday, budget, statement, nowMs }: FiguresProps): ReactNode {
  const mayReport = useAllowed('report');
  const days = daysOfRun(campaign, statement.lines, nowMs);
  const interval = isToday ? ('hour' as const) : ('day' as const);
  const period = isToday ? ({ name: 'today' } as const) : days;
  const body = {
    period,
    interval,
    timeZone: campaign.timeZone,
    filters: { campaignId: [campaign.id] },
  } satisfies Selection;
  const series = useQuery({
    queryKey: ['results', body],
    queryFn: mayReport
      ? ({ signal }) => bodyOf(api.POST('/v1/analytics/timeseries', { body, signal }))
      : skipToken,
    refetchInterval: ({ state }) => state.error === null && EVENTS_FRESH_MS,
  });
  const buckets = series.data?.list.filter(({ future }) => !future);
  const [impressions = 0, clicks = 0] = (['impressions', 'clicks'] as const).map((name) =>
    buckets?.reduce((sum, bucket) => sum + bucket[name], 0),
  );
  const caps = budget ?? { total: null, daily: null };
  const curve = isToday
    ? buckets && curveOfToday(campaign, caps, buckets, nowMs)
    : curveOfRun(campaign, caps, statement.lines, nowMs);
  const spent = curve?.points.at(-1)?.spent;
  const known = (figure: string): string => (buckets === undefined ? '–' : figure);
  return (
    <>
      <Values
        look="figures"
        values={{
          ...(mayReport && {
            Impressions: known(formatCount(impressions)),
            Clicks: known(formatCount(clicks)),
            'Click rate': formatPercent(impressions === 0 ? null : clicks / impressions),
          }),
          Spend: spent === undefined ? '–' : formatMoney(spent),
        }}
      />
      {hasCode(series.error, 'use_deferred_query') ? (
        <Note tone="info">
          There are too many events to count its impressions and clicks here.
          <Link to={linkTo(body)}>Open the dashboard</Link>
        </Note>
      ) : (
        <Failure error={series.error} retry={series.refetch} />
      )}
      {metric === 'spend'
        ? curve && <SpendChart {...curve} interval={interval} />
        : buckets && (
            <TimeChart
              points={buckets.map((current) => ({ current, compared: undefined }))}
              interval={interval}
              metric={metric}
            />
          )}
      <small>
        {isToday ? 'Today' : formatDays(days.from, days.to)}, in {campaign.timeZone}.
        {!mayReport && ' Impressions and clicks need the scope report.'}
      </small>
    </>
  );
}
