import {
  type UseInfiniteQueryResult,
  type UseQueryResult,
  keepPreviousData,
  useInfiniteQuery,
  useQuery,
} from '@tanstack/react-query';
import { BY_CURSOR, refresh } from '../api/cache';
import { api, bodyOf } from '../api/client';
import { keepFresh } from '../api/freshness';
import type { BodyOf, Budget, Campaign, Schemas, operations } from '../api/types';
import { type Versioned, versionedBodyOf } from '../api/versions';

export type ListedCampaign = Schemas['ListedCampaign'];

const PAGE_SIZE = 50;

export const atCampaign = (id: string): { path: { id: string } } => ({ path: { id } });

keepFresh('campaigns');

/** Every query about campaigns has a key that starts with `campaigns`. */
export function refreshCampaigns(): Promise<void> {
  return refresh('campaigns');
}

/** Newest first, unless the filter names another order. */
export function useCampaigns(
  filter: operations['Campaigns_list']['parameters']['query'],
  scope: 'campaigns' | 'lookup' = 'campaigns',
): UseInfiniteQueryResult<ListedCampaign[]> {
  return useInfiniteQuery({
    queryKey: [scope, 'list', filter],
    queryFn: ({ pageParam: cursor, signal }) =>
      bodyOf(
        api.GET('/v1/campaigns', {
          params: { query: { order: 'newest', limit: PAGE_SIZE, ...filter, cursor } },
          signal,
        }),
      ),
    ...BY_CURSOR,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    placeholderData: keepPreviousData,
  });
}

export function readCampaign(id: string): Promise<Versioned<Campaign>> {
  return versionedBodyOf(api.GET('/v1/campaigns/{id}', { params: atCampaign(id) }));
}

export function useCampaign(id: string): UseQueryResult<Versioned<Campaign>> {
  return useQuery({ queryKey: ['campaigns', 'one', id], queryFn: () => readCampaign(id) });
}

export function readBudget(id: string): Promise<Versioned<Budget>> {
  return versionedBodyOf(api.GET('/v1/campaigns/{id}/budget', { params: atCampaign(id) }));
}

export function useBudget(id: string): UseQueryResult<Versioned<Budget>> {
  return useQuery({ queryKey: ['campaigns', 'budget', id], queryFn: () => readBudget(id) });
}

export function useStock(
  { id, stock }: Campaign,
  { evenUnlimited = false } = {},
): UseQueryResult<Schemas['Stock']> {
  return useQuery({
    queryKey: ['campaigns', 'stock', id],
    queryFn: () => bodyOf(api.GET('/v1/campaigns/{id}/stock', { params: atCampaign(id) })),
    enabled: evenUnlimited || stock !== null,
  });
}

/** Refreshes after a refusal too, since that often means that what is shown is out of date. */
export function changeCampaign(
  id: string,
  body: BodyOf<'Campaigns_change'>,
  etag?: string,
): Promise<Versioned<Campaign>> {
  return versionedBodyOf(
    api.PATCH('/v1/campaigns/{id}', { params: { ...atCampaign(id), header: { 'If-Match': etag } }, body }),
  ).finally(refreshCampaigns);
}
