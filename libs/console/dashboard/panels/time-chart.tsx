import { type ReactNode, useState } from 'react';
import { Area, AreaChart, CartesianGrid, Tooltip, XAxis, YAxis } from 'recharts';
import type { Schemas } from '../../api/types';
import { Checkbox, SelectField } from '../../ui/form';
import { formatWallClock } from '../../ui/format';
import { Empty } from '../../ui/states';
import { PagedTable } from '../../ui/table';
import type { Interval } from '../report';
import { METRICS, type Metric, formatMetric, metricColumns } from './metrics';

type Bucket = Schemas['TimeseriesResult']['list'][number];

interface TimeChartProps {
  readonly buckets: Bucket[];
  readonly interval: Interval;
}

const FORMATS: Record<Interval, Record<'tick' | 'full', Intl.DateTimeFormatOptions>> = {
  hour: { tick: { timeStyle: 'short' }, full: { dateStyle: 'medium', timeStyle: 'short' } },
  day: {
    tick: { month: 'short', day: 'numeric' },
    full: { weekday: 'short', year: 'numeric', month: 'short', day: 'numeric' },
  },
  month: { tick: { year: 'numeric', month: 'short' }, full: { year: 'numeric', month: 'long' } },
};

const AXIS = { tickLine: false, axisLine: false, tick: { fill: 'var(--muted)', fontSize: 12 } };

export function TimeChart({ buckets, interval }: TimeChartProps): ReactNode {
  const [metric, setMetric] = useState<Metric>('views');
  const [asTable, setAsTable] = useState(false);
  return (
    <>
      <div className="chart-controls">
        <SelectField label="Metric" options={METRICS} value={metric} onChange={setMetric} />
        <small>per {interval}</small>
        <Checkbox label="As a table" value={asTable} onChange={setAsTable} />
      </div>
      {asTable ? (
        <PagedTable
          label="Over time"
          rows={buckets}
          columns={[
            { title: 'When', cell: ({ start }) => formatWallClock(start, FORMATS[interval].full) },
            ...metricColumns(metric),
          ]}
        />
      ) : (
        <Plot buckets={buckets} interval={interval} metric={metric} />
      )}
    </>
  );
}

function Plot({ buckets, interval, metric }: TimeChartProps & { metric: Metric }): ReactNode {
  // A float is good enough for geometry. The tooltip shows the exact value.
  const height = (bucket: Bucket): number | null => (bucket[metric] === null ? null : Number(bucket[metric]));
  if (!buckets.some(height)) return <Empty title={`No ${METRICS[metric].toLowerCase()} in this period`} />;
  const { tick, full } = FORMATS[interval];
  const scale = new Intl.NumberFormat(
    undefined,
    metric === 'ctr'
      ? { style: 'percent', maximumFractionDigits: 1 }
      : { notation: 'compact', maximumSignificantDigits: 3 },
  );
  return (
    <AreaChart
      responsive

      width="100%"
      height={220}
      data={buckets}
      aria-label={`${METRICS[metric]} per ${interval}`}
    >
      <CartesianGrid vertical={false} stroke="var(--line)" />
      <XAxis
        dataKey="start"
        tickFormatter={(start: string) => formatWallClock(start, tick)}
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
          const bucket = payload[0]?.payload as Bucket | undefined;
          return (
            bucket && (
              <div className="tooltip" role="status">
                <small>{formatWallClock(bucket.start, full)}</small>
                {METRICS[metric]}: <strong>{formatMetric(metric, bucket[metric])}</strong>
              </div>
            )
          );
        }}
      />
      <Area
        dataKey={height}
        stroke="var(--accent)"
        strokeWidth={2}
        fill="var(--accent)"
        fillOpacity={0.1}
        dot={buckets.length <= 31 && { r: 2, fillOpacity: 1 }}
        isAnimationActive={false}
      />
    </AreaChart>
  );
}
