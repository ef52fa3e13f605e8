import type { ReactNode } from 'react';
import { Area, AreaChart, CartesianGrid, ReferenceLine, Tooltip, XAxis, YAxis } from 'recharts';
import { formatBucket, formatTick } from '../../dashboard/panels/intervals';
import { AXIS, COMPACT, DASHED, FILLED } from '../../dashboard/panels/time-chart';
import { formatMoney } from '../../ui/format';
import { Empty } from '../../ui/states';
import type { SpendCurve, SpendPoint } from './results';

export function SpendChart({ points, cap, interval }: SpendCurve & { interval: 'hour' | 'day' }): ReactNode {
  if (points.every(({ spent }) => spent === '0')) return <Empty title="Nothing spent yet" />;
  const hasPace = points.some(({ even }) => even !== undefined);
  const capName = interval === 'hour' ? 'Daily cap' : 'Total cap';
  return (
    <>
      <AreaChart
        responsive
        width="100%"
        height={220}
        data={points}
        aria-label={`Spend so far, per ${interval}`}
      >
        <CartesianGrid vertical={false} stroke="var(--line)" />
        <XAxis
          dataKey="start"
          tickFormatter={(start: string) => formatTick(start, interval)}
          minTickGap={36}
          {...AXIS}
        />
        <YAxis width={44} tickFormatter={(value: number) => COMPACT.format(value)} {...AXIS} />
        <Tooltip
          isAnimationActive={false}
          content={({ payload }) => {
            const point = payload[0]?.payload as SpendPoint | undefined;
            return (
              point && (
                <div className="tooltip" role="status">
                  <small>{formatBucket(point.start, interval)}</small>
                  Spent so far: <strong>{formatMoney(point.spent)}</strong>
                </div>
              )
            );
          }}
        />
        {cap !== null && (
          <ReferenceLine
            y={Number(cap)}
            stroke="var(--warning)"
            strokeWidth={1.5}
            ifOverflow="extendDomain"
          />
        )}
        {hasPace && <Area dataKey="even" dot={points.length === 1} {...DASHED} />}
        <Area dataKey={({ spent }: SpendPoint) => Number(spent)} dot={points.length === 1} {...FILLED} />
      </AreaChart>
      <ul className="legend">
        <li>Spent so far</li>
        {hasPace && <li className="compared">Even pace</li>}
        {cap !== null && (
          <li className="cap">
            {capName}: {formatMoney(cap)}
          </li>
        )}
      </ul>
    </>
  );
}
