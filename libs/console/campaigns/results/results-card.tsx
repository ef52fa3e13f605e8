import { type ReactNode, Suspense, lazy, useState } from 'react';
import type { Campaign } from '../../api/types';
import { useAllowed } from '../../session/caller';
import { SelectField } from '../../ui/form';
import { Card } from '../../ui/layout';
import { Loading } from '../../ui/states';

// The chart library is as large as all the rest of the console.
const Results = lazy(async () => ({ default: (await import('./results-figures')).Results }));

const METRICS = { spend: 'Spend', impressions: 'Impressions', clicks: 'Clicks' };
const PERIODS = { run: 'Whole run', today: 'Today' };

export function ResultsCard({ campaign }: { campaign: Campaign }): ReactNode {
  const [metric, setMetric] = useState<keyof typeof METRICS>('spend');
  const [period, setPeriod] = useState<keyof typeof PERIODS>('run');
  return (
    <Card
      title="Results"
      className="results"
      actions={
        useAllowed('report') && (
          <>
            <SelectField label="Chart" options={METRICS} value={metric} onChange={setMetric} />
            <SelectField label="Over" options={PERIODS} value={period} onChange={setPeriod} />
          </>
        )
      }
    >
      <Suspense fallback={<Loading lines={6} />}>
        <Results campaign={campaign} metric={metric} isToday={period === 'today'} />
      </Suspense>
    </Card>
  );
}
