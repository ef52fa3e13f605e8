import type { ReactNode } from 'react';
import { Area, ReferenceLine } from 'recharts';
import { ChartFrame, DASHED, FILLED } from '../../dashboard/panels/chart-frame';
import { formatBucket } from '../../dashboard/panels/intervals';
import { formatMoney } from '../../ui/format';
import { Empty } from '../../ui/states';
import type { SpendCurve, SpendPoint } from './results';

export function SpendChart({ points, cap, interval }: SpendCurve & { interval: 'hour' | 'day' }): ReactNode {
  if (points.every(({ spent }) => spent === '0')) return <Empty title="Nothing spent yet" />;
  const hasPace = points.some(({ even }) => even !== undefined);
  const capName = interval === 'hour' ? 'Daily cap' : 'Total cap';
  return (
    <>
      <ChartFrame
        label={`Spend so far, per ${interval}`}
        points={points}
        interval={interval}
        timeOf={({ at }) => at}
        tooltipOf={({ at, spent }) => (
          <>
            <small>{formatBucket(at, interval)}</small>
            Spent so far: <strong>{formatMoney(spent)}</strong>
          </>
        )}
      >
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
      </ChartFrame>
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
