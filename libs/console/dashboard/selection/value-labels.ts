import { useQuery } from '@tanstack/react-query';
import { api, bodyOf } from '../../api/client';
import type { Campaign } from '../../api/types';
import { useAllowed } from '../../session/caller';
import { DEVICES, type Dimension } from './selection';

export type LabelOf = (dimension: Dimension, value: string) => string;
type Directory = ReadonlyMap<string, Pick<Campaign, 'id' | 'name' | 'advertiserId'>>;

const FRESH_MS = 60_000;
const NO_CAMPAIGNS: Directory = new Map();

async function readDirectory(): Promise<Directory> {
  const entries = [];
  for (const state of [undefined, 'archived'] as const) {
    let cursor: string | undefined;
    do {
      const page = await bodyOf(
        api.GET('/v1/campaigns', { params: { query: { state, cursor, limit: 500 } } }),
      );
      entries.push(...page.items.map(({ id, name, advertiserId }) => ({ id, name, advertiserId })));
      cursor = page.nextCursor ?? undefined;
    } while (cursor !== undefined);
  }
  return new Map(entries.map((entry) => [entry.id, entry]));
}

/** Every campaign by its id, archived ones too, since events outlive them. None for a key that may not read them. */
export function useCampaignDirectory(): Directory {
  const { data = NO_CAMPAIGNS } = useQuery({
    queryKey: ['campaigns', 'directory'],
    queryFn: readDirectory,
    enabled: useAllowed('read'),
    staleTime: FRESH_MS,
  });
  return data;
}

/** What the dashboard calls a filter's value. */
export function useValueLabels(): LabelOf {
  const campaigns = useCampaignDirectory();
  return (dimension, value) =>
    (dimension === 'device' && DEVICES.get(value)) ||
    (dimension === 'campaignId' && campaigns.get(value)?.name) ||
    value;
}
