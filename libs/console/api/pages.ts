import { type UseInfiniteQueryResult, useInfiniteQuery } from '@tanstack/react-query';
import { BY_CURSOR } from './cache';

const PAGE_SIZE = 10;

/** The items of a list, as far as it has been read. */
export function usePages<Item>(
  queryKey: readonly unknown[],
  readPage: (query: {
    cursor: string | undefined;
    limit: number;
  }) => Promise<{ items: Item[]; nextCursor: string | null }>,
): UseInfiniteQueryResult<Item[]> {
  return useInfiniteQuery({
    queryKey,
    queryFn: ({ pageParam: cursor }) => readPage({ cursor, limit: PAGE_SIZE }),
    ...BY_CURSOR,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
  });
}
