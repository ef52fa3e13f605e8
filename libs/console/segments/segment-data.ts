import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { refresh } from '../api/cache';
import { api } from '../api/client';
import { keepFresh } from '../api/freshness';
import type { Segment } from '../api/types';
import { type Versioned, versionedBodyOf } from '../api/versions';

export const OPT_OUT = ['Opt-out', 'info'] as const;
export const OPT_OUT_MEANING =
  'Its users see no campaign, present or future, and stay in it if they are erased.';

keepFresh('segments');

/** Every query about segments has a key that starts with `segments`. */
export function refreshSegments(): Promise<void> {
  return refresh('segments');
}

/** All of them, since a campaign's form must offer each. */
export function useSegments({ enabled = true } = {}): UseQueryResult<Segment[]> {
  return useQuery({
    enabled,
    queryKey: ['segments', 'list'],
    queryFn: async ({ signal }) => {
      const segments: Segment[] = [];
      for await (const segment of api.paginate('/v1/segments', { signal })) segments.push(segment);
      return segments.toSorted((a, b) => a.name.localeCompare(b.name));
    },
  });
}

export function readSegment(id: string): Promise<Versioned<Segment>> {
  return versionedBodyOf(api.GET('/v1/segments/{id}', { params: { path: { id } } }));
}

export function useSegment(id: string): UseQueryResult<Versioned<Segment>> {
  return useQuery({ queryKey: ['segments', 'one', id], queryFn: () => readSegment(id) });
}
