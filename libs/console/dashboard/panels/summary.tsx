import type { ReactNode } from 'react';
import type { Schemas } from '../../api/types';
import { Values } from '../../ui/layout';
import { describePeriod } from '../selection/selection';
import { METRICS, type Metric, type Metrics, formatMetric } from './metrics';

const shares = new Intl.NumberFormat(undefined, {
  style: 'percent',
  minimumFractionDigits: 1,
  signDisplay: 'exceptZero',
});

export function Summary({ comparison, ...metrics }: Schemas['SummaryResult']): ReactNode {
  const figures = (Object.keys(METRICS) as Metric[]).map((metric): [string, ReactNode] => [
    METRICS[metric],
    <>
      {formatMetric(metric, metrics[metric])}
      {comparison && <Change metric={metric} now={metrics} before={comparison} />}
    </>,
  ]);
  return (
    <>
      <Values look="figures" values={Object.fromEntries(figures)} />
      {comparison && <small>Compared with {describePeriod(comparison.period)}</small>}
    </>
  );
}

/** Which way is good for spend depends on who is asking. */
function toneOf(metric: Metric, change: number): string {
  if (change === 0 || metric === 'spend') return '';
  return change > 0 === (metric !== 'refunds' && metric !== 'invalidClicks') ? 'better' : 'worse';
}

function Change({ metric, now, before }: { metric: Metric; now: Metrics; before: Metrics }): ReactNode {
  const earlier = formatMetric(metric, before[metric]);
  // A float is good enough for a share. The amounts on either side of it are exact.
  const change = (Number(now[metric]) - Number(before[metric])) / Math.abs(Number(before[metric]));
  if (now[metric] === null || !Number.isFinite(change)) return <small>was {earlier}</small>;
  return (
    <small>
      <span className={toneOf(metric, change)}>{shares.format(change)}</span> from {earlier}
    </small>
  );
}
