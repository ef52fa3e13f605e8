import { type ReactNode, Suspense, lazy, useState } from 'react';
import type { Schemas } from '../../api/types';
import { useIsStaff } from '../../session/caller';
import { Checkbox, SelectField } from '../../ui/form';
import { Loading } from '../../ui/states';
import { type Column, PagedTable } from '../../ui/table';
import { intervalOf } from '../report';
import { type Selecting, describePeriod } from '../selection/selection';
import { INTERVALS, describeBucket } from './intervals';
import { METRICS, type Metric, formatMetric } from './metrics';
import type { Point } from './time-chart';

// The chart library is as large as all the rest, and most screens do without it.
const TimeChart = lazy(async () => ({ default: (await import('./time-chart')).TimeChart }));

type Series = Schemas['TimeseriesResult'];

/** Its controls outlast a refresh, during which there is no result. */
export function OverTime({
  result,
  hasFailed,
  selection,
  adjust,
}: Selecting & { result?: Series | null; hasFailed?: boolean }): ReactNode {
  const [metric, setMetric] = useState<Metric>(useIsStaff() ? 'views' : 'impressions');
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
          onChange={(interval) => adjust({ interval })}
        />
        <Checkbox label="As a table" value={asTable} onChange={setAsTable} />
      </div>
      <Suspense fallback={<Loading lines={6} />}>
        {result ? <Figures series={result} metric={metric} /> : !hasFailed && <Loading lines={6} />}
      </Suspense>
    </>
  );
}

/** Up to the present. The service gives each bucket's counterpart in the same place. */
function pointsOf({ list, comparison }: Series): Point[] {
  const points = list.map((current, index) => {
    const counterpart = comparison?.list[index];
    return {
      current,
      compared: counterpart?.start ? { ...counterpart, start: counterpart.start } : undefined,
    };
  });
  return points.filter(({ current }) => !current.future);
}

function Chart({ series, metric }: { series: Series; metric: Metric }): ReactNode {
  return (
    <>
      <TimeChart points={pointsOf(series)} interval={series.interval} metric={metric} />
      {series.list.some(({ partial }) => partial) && (
        <small>A ring marks a step that is only partly in the period, or still under way.</small>
      )}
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
    { title: when, cell: ({ [side]: bucket }) => bucket && describeBucket(bucket, series.interval) },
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
