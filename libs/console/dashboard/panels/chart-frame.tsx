import type { ReactNode } from 'react';
import { AreaChart, CartesianGrid, Tooltip, XAxis, YAxis } from 'recharts';
import type { Interval } from '../selection/selection';
import { formatTick } from './intervals';

const AXIS = { tickLine: false, axisLine: false, tick: { fill: 'var(--muted)', fontSize: 12 } };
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
const COMPACT = new Intl.NumberFormat(undefined, { notation: 'compact', maximumSignificantDigits: 3 });

interface ChartFrameProps<Point> {
  readonly label: string;
  readonly points: readonly Point[];
  readonly interval: Interval;
  readonly timeOf: (point: Point) => string;
  readonly tooltipOf: (point: Point) => ReactNode;
  readonly scale?: Intl.NumberFormat;
  readonly allowDecimals?: boolean;
  /** The lines. */
  readonly children: ReactNode;
}

/** The axes, grid and tooltip of a chart over time. */
export function ChartFrame<Point>({
  label,
  points,
  interval,
  timeOf,
  tooltipOf,
  scale = COMPACT,
  allowDecimals = true,
  children,
}: ChartFrameProps<Point>): ReactNode {
  return (
    <AreaChart responsive width="100%" height={220} data={points} aria-label={label}>
      <CartesianGrid vertical={false} stroke="var(--line)" />
      <XAxis
        dataKey={timeOf}
        tickFormatter={(start: string) => start && formatTick(start, interval)}
        minTickGap={36}
        {...AXIS}
      />
      <YAxis
        width={44}
        tickFormatter={(value: number) => scale.format(value)}
        allowDecimals={allowDecimals}
        {...AXIS}
      />
      <Tooltip
        isAnimationActive={false}
        content={({ payload }) => {
          const point = payload[0]?.payload as Point | undefined;
          return (
            point && (
              <div className="tooltip" role="status">
                {tooltipOf(point)}
              </div>
            )
          );
        }}
      />
      {children}
    </AreaChart>
  );
}
