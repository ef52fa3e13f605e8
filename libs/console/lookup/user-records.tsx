import type { ReactNode } from 'react';
import { api, bodyOf } from '../api/client';
import { usePages } from '../api/pages';
import type { Schemas } from '../api/types';
import { CampaignLink, CampaignName } from '../campaigns/campaign-facts';
import { formatMoment, formatMoney } from '../ui/format';
import { Badge, type BadgeLook } from '../ui/indicators';
import { Card } from '../ui/layout';
import { PagedList } from '../ui/paged-list';
import type { Column } from '../ui/table';

type Coupon = Schemas['Claim'] & { readonly campaign: Schemas['CampaignCard'] };
type Activity = Schemas['ActivityEvent'];

const STATUSES: Record<Coupon['status'], BadgeLook> = {
  available: ['Available', 'good'],
  suspended: ['Suspended while paused', 'warning'],
  redeemed: ['Redeemed', 'info'],
  expired: ['Expired', 'neutral'],
};

const COUPON_COLUMNS: Column<Coupon>[] = [
  {
    title: 'Campaign',
    cell: ({ campaign, claimedAt, contentWhenClaimed }) => (
      <>
        <CampaignLink campaign={campaign} />
        <small>Claimed {formatMoment(claimedAt)}</small>
        {contentWhenClaimed !== undefined && (
          <details>
            <summary>Its content was different when claimed</summary>
            <pre>{contentWhenClaimed === null ? 'None' : JSON.stringify(contentWhenClaimed, null, 2)}</pre>
          </details>
        )}
      </>
    ),
  },
  {
    title: 'Status',
    cell: ({ status, redeemedAt }) => (
      <>
        <Badge look={STATUSES[status]} />
        {redeemedAt && <small>{formatMoment(redeemedAt)}</small>}
      </>
    ),
  },
];

export function CouponsCard({ userId }: { userId: string }): ReactNode {
  const coupons = usePages(['lookup', 'coupons', userId], (query) =>
    bodyOf(api.GET('/v1/users/{userId}/claims', { params: { path: { userId }, query } })),
  );
  return (
    <Card title="Coupons">
      <PagedList label="Coupons" list={coupons} columns={COUPON_COLUMNS} empty="No coupons claimed" />
    </Card>
  );
}

const TYPES: Record<Activity['type'], string> = {
  click: 'Clicked',
  conversion: 'Converted',
  refund: 'Got a refund',
  claim: 'Claimed a coupon',
  redemption: 'Redeemed a coupon',
  redemption_reversed: 'Got a coupon back',
};

const ACTIVITY_COLUMNS: Column<Activity>[] = [
  { title: 'When', cell: ({ at }) => formatMoment(at) },
  {
    title: 'What',
    cell: ({ type, value }) => (
      <>
        {TYPES[type]} {value !== undefined && <small>{formatMoney(value)}</small>}
      </>
    ),
  },
  {
    title: 'Campaign',
    cell: ({ campaignId }) => (typeof campaignId === 'string' ? <CampaignName id={campaignId} /> : '–'),
  },
];

export function ActivityCard({ userId }: { userId: string }): ReactNode {
  const activity = usePages(['lookup', 'activity', userId], (query) =>
    bodyOf(api.GET('/v1/users/{userId}/activity', { params: { path: { userId }, query } })),
  );
  return (
    <Card title="Activity">
      <PagedList
        label="Activity"
        list={activity}
        columns={ACTIVITY_COLUMNS}
        empty="No activity in the last 13 months"
      />
    </Card>
  );
}
