import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { refresh } from '../api/cache';
import { api, bodyOf } from '../api/client';
import type { Segment } from '../api/types';

/** Every query about segments has a key that starts with `segments`. */
export function refreshSegments(): Promise<void> {
  return refresh('segments');
}

/** All of them, since a campaign's form must offer each. */
export function useSegments(): UseQueryResult<Segment[]> {
  return useQuery({
    queryKey: ['segments', 'list'],
    queryFn: async ({ signal }) => {
      const segments: Segment[] = [];
      let cursor: string | undefined;
      do {
        const page = await bodyOf(api.GET('/v1/segments', { params: { query: { cursor } }, signal }));
        segments.push(...page.items);
        cursor = page.nextCursor ?? undefined;
      } while (cursor !== undefined);
      return segments.toSorted((a, b) => a.name.localeCompare(b.name));
    },
  });
}

export function useSegment(id: string): UseQueryResult<Segment> {
  return useQuery({
    queryKey: ['segments', 'one', id],
    queryFn: () => bodyOf(api.GET('/v1/segments/{id}', { params: { path: { id } } })),
  });
}
