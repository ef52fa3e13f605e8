import { type ReactNode, Suspense, lazy } from 'react';
import { Card, Values } from '../../ui/layout';
import { saveFile } from '../../ui/save-file';
import { Empty, Loading } from '../../ui/states';
import { ActionButton } from '../../ui/toasts';
import type { Panel, PanelPath } from '../report';
import { METRICS, type Metric, formatMetric } from './metrics';
import { Articles, Campaigns, Categories, Devices } from './rankings';

// The chart library is as large as all the rest, and only this panel needs it.
const TimeChart = lazy(async () => ({ default: (await import('./time-chart')).TimeChart }));

const TITLES: Record<PanelPath, string> = {
  '/summary': 'Summary',
  '/timeseries': 'Over time',
  '/filters': 'Devices',
  '/articles': 'Top articles',
  '/categories': 'Top categories',
  '/campaigns': 'Top campaigns',
};

export function PanelCard({ panel, readCsv }: { panel: Panel; readCsv: () => Promise<Blob> }): ReactNode {
  const title = TITLES[panel.path];
  const name = panel.path.slice(1);
  const download = async (): Promise<void> =>
    saveFile(`endcap-${name}-${panel.result?.period.from.slice(0, 10)}.csv`, await readCsv());
  return (
    <Card
      title={title}
      className={`panel-${name}`}
      actions={
        panel.result && (
          <ActionButton look="quiet" aria-label={`Download ${title} as CSV`} action={download}>
            ↓ CSV
          </ActionButton>
        )
      }
    >
      <Suspense fallback={<Loading lines={6} />}>
        <PanelBody panel={panel} />
      </Suspense>
    </Card>
  );
}

function PanelBody({ panel: { path, result } }: { panel: Panel }): ReactNode {
  if (!result) return <Loading lines={path === '/summary' ? 4 : 6} />;
  const rows = 'list' in result ? result.list : 'devices' in result && Object.keys(result.devices);
  if (rows && rows.length === 0)
    return <Empty title="Nothing to show">Try a longer period or fewer filters.</Empty>;
  switch (path) {
    case '/summary': {
      const figures = (Object.keys(METRICS) as Metric[]).map(
        (metric) => [METRICS[metric], formatMetric(metric, result[metric])] as const,
      );
      return <Values look="figures" values={Object.fromEntries(figures)} />;
    }
    case '/timeseries':
      return <TimeChart buckets={result.list} interval={result.interval} />;
    case '/filters':
      return <Devices {...result} />;
    case '/articles':
      return <Articles {...result} />;
    case '/categories':
      return <Categories {...result} />;
    case '/campaigns':
      return <Campaigns {...result} />;
  }
}
