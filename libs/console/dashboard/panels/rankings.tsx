import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/types';
import { campaignQuery } from '../../campaigns/campaign-data';
import { CampaignLink } from '../../campaigns/campaign-facts';
import { useAllowed } from '../../session/caller';
import { formatCountOf, formatPercent } from '../../ui/format';
import { Bar } from '../../ui/indicators';
import { PagedTable } from '../../ui/table';
import { valueLabel } from '../selection/selection';
import { metricColumns } from './metrics';

export function Devices({ devices }: Schemas['FiltersResult']): ReactNode {
  const ranked = Object.entries(devices).sort(([, first], [, second]) => second - first);
  const total = ranked.reduce((sum, [, views]) => sum + views, 0) || 1;
  return (
    <ul className="shares">
      {ranked.map(([device, views]) => (
        <li key={device}>
          <span>{valueLabel('device', device)}</span>
          <strong>{formatPercent(views / total)}</strong>
          <Bar share={views / total} />
          <small>{formatCountOf(views, 'view')}</small>
        </li>
      ))}
    </ul>
  );
}

export function Articles({ list, total }: Schemas['ArticlesResult']): ReactNode {
  return (
    <PagedTable
      label="Top articles"
      rows={list}
      total={total}
      columns={[
        {
          title: 'Article',
          cell: ({ domain, url }) => (
            <>
              <span className="muted">{domain}</span>
              <wbr />
              {url}
            </>
          ),
        },
        ...metricColumns('views', 'sessions'),
      ]}
    />
  );
}

export function Categories({ list, total }: Schemas['CategoriesResult']): ReactNode {
  const most = list[0]?.views ?? 1;
  return (
    <PagedTable
      label="Top categories"
      rows={list}
      total={total}
      columns={[
        {
          title: 'Category',
          cell: ({ category, views }) => (
            <>
              {category}
              <Bar share={views / most} />
            </>
          ),
        },
        ...metricColumns('views', 'sessions'),
      ]}
    />
  );
}

export function Campaigns({ list, total }: Schemas['CampaignsResult']): ReactNode {
  return (
    <PagedTable
      label="Top campaigns"
      rows={list}
      total={total}
      columns={[
        { title: 'Campaign', cell: ({ campaignId }) => <CampaignName id={campaignId} /> },
        ...metricColumns(
          'impressions',
          'clicks',
          'ctr',
          'conversions',
          'claims',
          'revenue',
          'refunds',
          'spend',
        ),
      ]}
    />
  );
}

/** Just the id for a key that may not read campaigns, and for an id that only events know. */
function CampaignName({ id }: { id: string }): ReactNode {
  const { data } = useQuery({ ...campaignQuery(id), enabled: useAllowed('read') });
  return data === undefined ? id : <CampaignLink campaign={data.campaign} />;
}
