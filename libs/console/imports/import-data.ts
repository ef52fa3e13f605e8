import { type UseInfiniteQueryResult, useInfiniteQuery } from '@tanstack/react-query';
import { useEffect } from 'react';
import { BY_CURSOR, POLL_MS, refresh } from '../api/cache';
import { FRESH_MS } from '../api/freshness';
import type { Import } from '../api/types';

export type Fault = Import['errors'][number];
export type Remedy = NonNullable<Fault['fix']>['remedy'];

export function isUnfinished(record: Import | undefined): boolean {
  return record?.status === 'queued' || record?.status === 'running';
}

export function needs(record: Import | undefined, ...remedies: Remedy[]): boolean {
  return record?.errors.some(({ fix }) => fix !== undefined && remedies.includes(fix.remedy)) ?? false;
}

/** A query parameter that is left out unless it is set. */
export const flag = (isSet: boolean): 'true' | undefined => (isSet ? 'true' : undefined);

/** Every list of imports has a key that starts with `imports`. */
export function refreshImports(): Promise<void> {
  return refresh('imports');
}

interface ImportSource {
  readonly key: readonly string[];
  readonly readPage: (cursor: string | undefined) => Promise<{ items: Import[]; nextCursor: string | null }>;
  /** Reads again whatever an import or a revert changes. It must be the same function at each render. */
  readonly onApplied: () => unknown;
}

/** Imports and reverts without the dry runs, newest first, followed until all have ended. */
export function useImports({ key, readPage, onApplied }: ImportSource): UseInfiniteQueryResult<Import[]> {
  const imports = useInfiniteQuery({
    queryKey: ['imports', ...key],
    queryFn: ({ pageParam }) => readPage(pageParam),
    ...BY_CURSOR,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    refetchInterval: ({ state }) =>
      state.data?.pages.some(({ items }) => items.some(isUnfinished)) ? POLL_MS : FRESH_MS,
  });
  const lastApplied = imports.data?.find(({ status }) => status === 'done')?.id;
  useEffect(() => {
    if (lastApplied !== undefined) onApplied();
  }, [lastApplied, onApplied]);
  return imports;
}
