import { AdvertiserName } from '../advertisers/advertiser-directory';
import type { Column } from '../ui/table';
import type { ListedCampaign } from './campaign-data';
import { AudienceSize, CampaignLink, Spend, StockLevel, Unavailable, describeDays } from './campaign-facts';
import { State } from './delivery';

export const CAMPAIGN_COLUMNS = {
  name: {
    title: 'Campaign',
    cell: (campaign) => (
      <div>
        <CampaignLink campaign={campaign} />
        <small>{describeDays(campaign)}</small>
      </div>
    ),
  },
  state: { title: 'State', cell: (campaign) => <State campaign={campaign} /> },
  advertiser: { title: 'Advertiser', cell: ({ advertiserId }) => <AdvertiserName id={advertiserId} /> },
  audience: { title: 'Audience', cell: (campaign) => <AudienceSize campaign={campaign} /> },
  stock: {
    title: 'Stock',
    cell: ({ stock, usage }) => <StockLevel stock={stock} claimed={usage?.claimed ?? null} />,
  },
  spent: {
    title: 'Spent in all',
    cell: ({ usage }) => (usage ? <Spend spent={usage.spent} cap={usage.total} /> : <Unavailable />),
  },
  spentToday: {
    title: 'Spent today',
    cell: ({ usage }) => (usage ? <Spend spent={usage.spentToday} cap={usage.daily} /> : <Unavailable />),
  },
} satisfies Record<string, Column<ListedCampaign>>;
