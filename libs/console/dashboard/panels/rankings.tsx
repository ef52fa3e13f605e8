import type { ReactNode } from 'react';
import type { Schemas } from '../../api/types';
import { CampaignLink, CampaignName } from '../../campaigns/campaign-facts';
import { formatCount, formatCountOf, formatPercent } from '../../ui/format';
import { Bar } from '../../ui/indicators';
import { Note } from '../../ui/states';
import { PagedTable } from '../../ui/table';
import { DEVICES } from '../selection/selection';
import { formatBucket } from './intervals';
import { metricColumns } from './metrics';

export function Devices({ devices }: Schemas['FiltersResult']): ReactNode {
  const ranked = Object.entries(devices).sort(([, first], [, second]) => second - first);
  const total = ranked.reduce((sum, [, views]) => sum + views, 0) || 1;
  return (
    <ul className="shares">
      {ranked.map(([device, views]) => (
        <li key={device}>
          <span>{DEVICES.get(device) ?? device}</span>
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

export function Campaigns({ list, total, interval }: Schemas['CampaignsResult']): ReactNode {
  const nameOf = ({ campaignId, name, start }: (typeof list)[number]): ReactNode => (
    <>
      {name ? <CampaignLink campaign={{ id: campaignId, name }} /> : <CampaignName id={campaignId} />}
      {interval && start && <small>{formatBucket(start, interval)}</small>}
    </>
  );
  return (
    <>
      {interval && total > list.length && (
        <Note tone="warning">
          These are the earliest {formatCount(list.length)} of {formatCount(total)} rows, as in the CSV. Take
          longer steps, a shorter period or fewer campaigns to see them all.
        </Note>
      )}
      <PagedTable
        label="Top campaigns"
        rows={list}
        total={interval ? list.length : total}
        columns={[
          { title: 'Campaign', cell: nameOf },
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
    </>
  );
}
