import { useQuery } from '@tanstack/react-query';
import { api } from '../api/client';
import type { Campaign } from '../api/types';
import { useAllowed } from '../session/caller';

type NamedCampaign = Pick<Campaign, 'id' | 'name'>;
type Directory = ReadonlyMap<string, NamedCampaign>;

const FRESH_MS = 60_000;
const NO_CAMPAIGNS: Directory = new Map();

async function readDirectory(): Promise<Directory> {
  const directory = new Map<string, NamedCampaign>();
  for (const state of [undefined, 'archived'] as const) {
    const campaigns = api.paginate('/v1/campaigns', { params: { query: { state, limit: 500 } } });
    for await (const { id, name } of campaigns) directory.set(id, { id, name });
  }
  return directory;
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
