import type { ReactNode } from 'react';
import { Area, AreaChart, CartesianGrid, Tooltip, XAxis, YAxis } from 'recharts';
import type { Schemas } from '../../api/types';
import { Empty } from '../../ui/states';
import type { Interval } from '../selection/selection';
import { describeBucket, formatTick } from './intervals';
import { METRICS, type Metric, formatMetric } from './metrics';

type Bucket = Schemas['TimeseriesResult']['list'][number];
export type Point = Record<'current' | 'compared', Bucket | undefined>;

interface TimeChartProps {
  readonly points: Point[];
  readonly interval: Interval;
  readonly metric: Metric;
}

export const AXIS = { tickLine: false, axisLine: false, tick: { fill: 'var(--muted)', fontSize: 12 } };
export const FILLED = {
  stroke: 'var(--accent)',
  strokeWidth: 2,
  fill: 'var(--accent)',
  fillOpacity: 0.1,
  isAnimationActive: false,
};
export const DASHED = {
  stroke: 'var(--muted)',
  strokeWidth: 1.5,
  strokeDasharray: '4 4',
  fill: 'none',
  isAnimationActive: false,
};
export const COMPACT = new Intl.NumberFormat(undefined, { notation: 'compact', maximumSignificantDigits: 3 });
const PERCENT = new Intl.NumberFormat(undefined, { style: 'percent', maximumFractionDigits: 1 });
const MOST_DOTS = 31;

export function TimeChart({ points, interval, metric }: TimeChartProps): ReactNode {
  // A float is good enough for geometry. The tooltip shows the exact value.
  const heightOf = (bucket: Bucket | undefined): number | null =>
    bucket === undefined || bucket[metric] === null ? null : Number(bucket[metric]);
  if (!points.some(({ current, compared }) => heightOf(current) || heightOf(compared)))
    return <Empty title={`No ${METRICS[metric].toLowerCase()} in this period`} />;
  const scale = metric === 'ctr' ? PERCENT : COMPACT;
  return (
    <AreaChart
      responsive
      width="100%"
      height={220}
      data={points}
      aria-label={`${METRICS[metric]} per ${interval}`}
    >
      <CartesianGrid vertical={false} stroke="var(--line)" />
      <XAxis
        dataKey={({ current }: Point) => current?.start ?? ''}
        tickFormatter={(start: string) => start && formatTick(start, interval)}
        minTickGap={36}
        {...AXIS}
      />
      <YAxis
        width={44}
        tickFormatter={(value: number) => scale.format(value)}
        allowDecimals={metric === 'ctr'}
        {...AXIS}
      />
      <Tooltip
        isAnimationActive={false}
        content={({ payload }) => {
          const point = payload[0]?.payload as Point | undefined;
          return point && <PointFigures point={point} interval={interval} metric={metric} />;
        }}
      />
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
    </AreaChart>
  );
}

function PointFigures({
  point,
  interval,
  metric,
}: Omit<TimeChartProps, 'points'> & { point: Point }): ReactNode {
  return (
    <div className="tooltip" role="status">
      {Object.entries(point).map(
        ([side, bucket]) =>
          bucket && (
            <p key={side}>
              <small>{describeBucket(bucket, interval)}</small>
              {METRICS[metric]}: <strong>{formatMetric(metric, bucket[metric])}</strong>
            </p>
          ),
      )}
    </div>
  );
}
