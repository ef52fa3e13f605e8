import { type ReactNode, Suspense, lazy, useState } from 'react';
import type { Schemas } from '../../api/types';
import { Checkbox, SelectField } from '../../ui/form';
import { Loading } from '../../ui/states';
import { type Column, PagedTable } from '../../ui/table';
import { intervalOf } from '../report';
import { type Selecting, describePeriod } from '../selection/selection';
import { INTERVALS, formatBucket } from './intervals';
import { METRICS, type Metric, formatMetric } from './metrics';
import type { Point } from './time-chart';

// The chart library is as large as all the rest, and only this panel needs it.
const TimeChart = lazy(async () => ({ default: (await import('./time-chart')).TimeChart }));

type Series = Schemas['TimeseriesResult'];

/** Its controls outlast a refresh, during which there is no result. */
export function OverTime({ result, selection, select }: Selecting & { result?: Series | null }): ReactNode {
  const [metric, setMetric] = useState<Metric>('views');
  const [asTable, setAsTable] = useState(false);
  const Figures = asTable ? TimeTable : Chart;
  return (
    <>
      <div className="chart-controls">
        <SelectField label="Metric" options={METRICS} value={metric} onChange={setMetric} />
        <SelectField
          label="Per"
          options={INTERVALS}
          value={result?.interval ?? intervalOf(selection)}
          onChange={(interval) => select({ ...selection, interval })}
        />
        <Checkbox label="As a table" value={asTable} onChange={setAsTable} />
      </div>
      <Suspense fallback={<Loading lines={6} />}>
        {result ? <Figures series={result} metric={metric} /> : <Loading lines={6} />}
      </Suspense>
    </>
  );
}

/** Buckets are paired by their place in the period. Either period may be the longer, as months are. */
function pointsOf({ list, comparison }: Series): Point[] {
  const earlier = comparison?.list ?? [];
  return Array.from({ length: Math.max(list.length, earlier.length) }, (_, index) => ({
    current: list[index],
    compared: earlier[index],
  }));
}

function Chart({ series, metric }: { series: Series; metric: Metric }): ReactNode {
  return (
    <>
      <TimeChart points={pointsOf(series)} interval={series.interval} metric={metric} />
      {series.comparison && (
        <ul className="legend">
          <li>{describePeriod(series.period)}</li>
          <li className="compared">{describePeriod(series.comparison.period)}</li>
        </ul>
      )}
    </>
  );
}

function TimeTable({ series, metric }: { series: Series; metric: Metric }): ReactNode {
  const columnsOf = (side: keyof Point, when: string, figure: string): Column<Point>[] => [
    { title: when, cell: ({ [side]: bucket }) => bucket && formatBucket(bucket.start, series.interval) },
    {
      title: figure,
      numeric: true,
      cell: ({ [side]: bucket }) => bucket && formatMetric(metric, bucket[metric]),
    },
  ];
  return (
    <PagedTable
      label="Over time"
      rows={pointsOf(series)}
      columns={[
        ...columnsOf('current', 'When', METRICS[metric]),
        ...(series.comparison ? columnsOf('compared', 'Compared with', `${METRICS[metric]} then`) : []),
      ]}
    />
  );
}
