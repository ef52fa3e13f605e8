import type { Schemas } from '../../api/types';
import { formatCount, formatMoney, formatPercent } from '../../ui/format';
import type { Column } from '../../ui/table';

export type Metrics = Omit<Schemas['SummaryResult'], 'period' | 'comparison'>;
export type Metric = keyof Metrics;

export const METRICS: Record<Metric, string> = {
  views: 'Views',
  sessions: 'Sessions',
  users: 'Users',
  impressions: 'Impressions',
  clicks: 'Clicks',
  invalidClicks: 'Invalid clicks',
  ctr: 'Click rate',
  conversions: 'Conversions',
  claims: 'Claims',
  redemptions: 'Redemptions',
  revenue: 'Revenue',
  refunds: 'Refunds',
  spend: 'Spend',
};

/** A result that was saved before the metric existed has no value. */
export function formatMetric(metric: Metric, value: Metrics[Metric] = null): string {
  if (typeof value === 'string') return formatMoney(value);
  return metric === 'ctr' || value === null ? formatPercent(value) : formatCount(value);
}

export function metricColumns<Shown extends Metric>(...metrics: Shown[]): Column<Pick<Metrics, Shown>>[] {
  return metrics.map((metric) => ({
    title: METRICS[metric],
    numeric: true,
    cell: (row) => formatMetric(metric, row[metric]),
  }));
}
