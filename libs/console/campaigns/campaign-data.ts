import {
  type UseInfiniteQueryResult,
  type UseQueryOptions,
  type UseQueryResult,
  keepPreviousData,
  useInfiniteQuery,
  useQuery,
} from '@tanstack/react-query';
import { BY_CURSOR, refresh } from '../api/cache';
import { api, bodyOf, inTurn } from '../api/client';
import type { BodyOf, Budget, Campaign, Schemas, operations } from '../api/types';

export interface VersionedCampaign {
  readonly campaign: Campaign;
  readonly etag: string | undefined;
}

/** Spend and claims move by themselves, at about the pace of the budget flusher. */
const LIVE_FIGURES_MS = 15_000;
const PAGE_SIZE = 25;

export const atCampaign = (id: string): { path: { id: string } } => ({ path: { id } });

/** Every query about campaigns has a key that starts with `campaigns`. */
export function refreshCampaigns(): Promise<void> {
  return refresh('campaigns');
}

export function useCampaigns(
  filter: operations['Campaigns_list']['parameters']['query'],
): UseInfiniteQueryResult<Campaign[]> {
  return useInfiniteQuery({
    queryKey: ['campaigns', 'list', filter],
    queryFn: ({ pageParam: cursor }) =>
      bodyOf(api.GET('/v1/campaigns', { params: { query: { ...filter, cursor, limit: PAGE_SIZE } } })),
    ...BY_CURSOR,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    placeholderData: keepPreviousData,
  });
}

async function etagOf(request: Promise<{ response: Response }>): Promise<string | undefined> {
  return (await request).response.headers.get('etag') ?? undefined;
}

export function campaignQuery(id: string): UseQueryOptions<VersionedCampaign> {
  return {
    queryKey: ['campaigns', 'one', id],
    queryFn: async () => {
      const request = api.GET('/v1/campaigns/{id}', { params: atCampaign(id) });
      return {
        campaign: await bodyOf(request),
        etag: await etagOf(request),
      };
    },
  };
}

export type VersionedBudget = Budget & { readonly etag: string | undefined };

export function useBudget(id: string): UseQueryResult<VersionedBudget> {
  return useQuery({
    queryKey: ['campaigns', 'budget', id],
    queryFn: ({ signal }) =>
      inTurn(async () => {
        const request = api.GET('/v1/campaigns/{id}/budget', { params: atCampaign(id), signal });
        return { ...(await bodyOf(request)), etag: await etagOf(request) };
      }),
    refetchInterval: LIVE_FIGURES_MS,
  });
}

export function useStock(id: string): UseQueryResult<Schemas['Stock']> {
  return useQuery({
    queryKey: ['campaigns', 'stock', id],
    queryFn: ({ signal }) =>
      inTurn(() => bodyOf(api.GET('/v1/campaigns/{id}/stock', { params: atCampaign(id), signal }))),
    refetchInterval: LIVE_FIGURES_MS,
  });
}

/** Refreshes after a refusal too, since that often means that what is shown is out of date. */
export function changeCampaign(
  id: string,
  body: BodyOf<'Campaigns_change'>,
  etag?: string,
): Promise<Campaign> {
  return bodyOf(
    api.PATCH('/v1/campaigns/{id}', { params: { ...atCampaign(id), header: { 'If-Match': etag } }, body }),
  ).finally(refreshCampaigns);
}
