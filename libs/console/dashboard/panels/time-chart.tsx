import type { ReactNode } from 'react';
import { Area } from 'recharts';
import type { Schemas } from '../../api/types';
import { Empty } from '../../ui/states';
import type { Interval } from '../selection/selection';
import { ChartFrame, DASHED, FILLED } from './chart-frame';
import { describeBucket } from './intervals';
import { METRICS, type Metric, formatMetric } from './metrics';

type Bucket = Schemas['TimeseriesResult']['list'][number];
export type Point = Record<'current' | 'compared', Bucket | undefined>;

interface TimeChartProps {
  readonly points: Point[];
  readonly interval: Interval;
  readonly metric: Metric;
}

const PERCENT = new Intl.NumberFormat(undefined, { style: 'percent', maximumFractionDigits: 1 });
const MOST_DOTS = 31;

export function TimeChart({ points, interval, metric }: TimeChartProps): ReactNode {
  // A float is good enough for geometry. The tooltip shows the exact value.
  const heightOf = (bucket: Bucket | undefined): number | null =>
    bucket === undefined || bucket[metric] === null ? null : Number(bucket[metric]);
  if (!points.some(({ current, compared }) => heightOf(current) || heightOf(compared)))
    return <Empty title={`No ${METRICS[metric].toLowerCase()} in this period`} />;
  return (
    <ChartFrame
      label={`${METRICS[metric]} per ${interval}`}
      points={points}
      interval={interval}
      timeOf={({ current }) => current?.start ?? ''}
      tooltipOf={(point) => <PointFigures point={point} interval={interval} metric={metric} />}
      {...(metric === 'ctr' ? { scale: PERCENT } : { allowDecimals: false })}
    >
      {points.some(({ compared }) => compared) && (
        <Area dataKey={({ compared }: Point) => heightOf(compared)} dot={points.length === 1} {...DASHED} />
      )}
      <Area
        dataKey={({ current }: Point) => heightOf(current)}
        {...FILLED}
        dot={({ cx, cy, index }) => {
          const isPartial = points[index]?.current?.partial;
          if (cy === null || cy === undefined || (!isPartial && points.length > MOST_DOTS)) return null;
          const look = isPartial ? { r: 4, fill: 'var(--surface)' } : { r: 2, fill: 'var(--accent)' };
          return <circle key={index} cx={cx} cy={cy} stroke="var(--accent)" strokeWidth={2} {...look} />;
        }}
      />
    </ChartFrame>
  );
}

function PointFigures({
  point,
  interval,
  metric,
}: Omit<TimeChartProps, 'points'> & { point: Point }): ReactNode {
  return Object.entries(point).map(
    ([side, bucket]) =>
      bucket && (
        <p key={side}>
          <small>{describeBucket(bucket, interval)}</small>
          {METRICS[metric]}: <strong>{formatMetric(metric, bucket[metric])}</strong>
        </p>
      ),
  );
}
