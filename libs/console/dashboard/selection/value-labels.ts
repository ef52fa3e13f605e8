import { useAdvertisers } from '../../advertisers/advertiser-directory';
import { useCampaignDirectory } from '../../campaigns/campaign-directory';
import { DEVICES, type Dimension } from './selection';

export type LabelOf = (dimension: Dimension, value: string) => string;

/** What the dashboard calls a filter's value. */
export function useValueLabels(): LabelOf {
  const [campaigns, advertisers] = [useCampaignDirectory(), useAdvertisers().data];
  return (dimension, value) =>
    (dimension === 'device' && DEVICES.get(value)) ||
    (dimension === 'campaignId' && campaigns.get(value)?.name) ||
    (dimension === 'advertiserId' && advertisers?.get(value)?.name) ||
    value;
}
