import { useState } from 'react';
import { useAdvertisers } from '../../advertisers/advertiser-directory';
import { useCampaignDirectory } from '../../campaigns/campaign-directory';
import type { Panel } from '../report';
import { DEVICES, type Dimension } from './selection';

export type LabelOf = (dimension: Dimension, value: string) => string;

/** The names that the panels have given campaigns so far. A key that may not read campaigns knows no others. */
function useShownNames(panels: readonly Panel[]): ReadonlyMap<string, string> {
  const [names, setNames] = useState<ReadonlyMap<string, string>>(new Map());
  const added = panels
    .flatMap(({ path, result }) => (path === '/campaigns' && result ? result.list : []))
    .flatMap(({ campaignId, name }) => (name && !names.has(campaignId) ? [[campaignId, name] as const] : []));
  if (added.length > 0) setNames(new Map([...names, ...added]));
  return names;
}

/** What the dashboard calls a filter's value. */
export function useValueLabels(panels: readonly Panel[] = []): LabelOf {
  const [campaigns, advertisers] = [useCampaignDirectory(), useAdvertisers().data];
  const shownNames = useShownNames(panels);
  return (dimension, value) =>
    (dimension === 'device' && DEVICES.get(value)) ||
    (dimension === 'campaignId' && (campaigns.get(value)?.name ?? shownNames.get(value))) ||
    (dimension === 'advertiserId' && advertisers?.get(value)?.name) ||
    value;
}
