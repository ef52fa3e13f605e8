import type { ReactNode } from 'react';
import { SelectField } from '../../ui/form';
import { Card } from '../../ui/layout';
import { Empty, Loading } from '../../ui/states';
import { ActionButton } from '../../ui/toasts';
import type { Panel, PanelPath } from '../report';
import type { Selecting } from '../selection/selection';
import { INTERVALS } from './intervals';
import { OverTime } from './over-time';
import { downloadPanel, rowsOf } from './panel-csv';
import { Articles, Campaigns, Categories, Devices } from './rankings';
import { Summary } from './summary';

const TITLES: Record<PanelPath, string> = {
  '/summary': 'Summary',
  '/timeseries': 'Over time',
  '/filters': 'Devices',
  '/articles': 'Top articles',
  '/categories': 'Top categories',
  '/campaigns': 'Top campaigns',
};

export function PanelCard({ panel, ...selecting }: Selecting & { panel: Panel }): ReactNode {
  const { path, result } = panel;
  const title = TITLES[path];
  const name = path.slice(1);
  return (
    <Card
      title={title}
      className={`panel-${name}`}
      actions={
        <>
          {path === '/campaigns' && <CampaignRows {...selecting} />}
          {result && rowsOf(result).length > 0 && (
            <ActionButton
              look="quiet"
              aria-label={`Download ${title} as CSV`}
              action={() => downloadPanel(name, result)}
            >
              ↓ CSV
            </ActionButton>
          )}
        </>
      }
    >
      <PanelBody panel={panel} {...selecting} />
      {panel.isRecomputed && result && (
        <small>In these steps it was worked out just now, so it includes events that came late.</small>
      )}
    </Card>
  );
}

function CampaignRows({ selection, adjust }: Selecting): ReactNode {
  return (
    <SelectField
      label="A row per"
      options={{ '': 'Campaign', ...INTERVALS }}
      value={selection.campaignsPer ?? ''}
      onChange={(interval) => adjust({ campaignsPer: interval || undefined })}
    />
  );
}

function PanelBody({
  panel: { path, result, hasFailed },
  ...selecting
}: Selecting & { panel: Panel }): ReactNode {
  if (path === '/timeseries') return <OverTime result={result} hasFailed={hasFailed} {...selecting} />;
  if (!result) return !hasFailed && <Loading lines={path === '/summary' ? 4 : 6} />;
  if (rowsOf(result).length === 0)
    return <Empty title="Nothing to show">Try a longer period or fewer filters.</Empty>;
  switch (path) {
    case '/summary':
      return <Summary {...result} />;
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
