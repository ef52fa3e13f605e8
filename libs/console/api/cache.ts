import { QueryClient } from '@tanstack/react-query';
import { onKeyChange } from './key-store';

export const cache = new QueryClient({
  defaultOptions: {
    // The service may be on this very machine, so the browser's idea of being offline says nothing.
    // The client has retried already.
    queries: { networkMode: 'always', retry: false },
    mutations: { networkMode: 'always' },
  },
});

// One key's data must never show under the next.
onKeyChange(() => cache.clear());

/** Reads again everything whose key starts so, dropping any answer that was asked for before the change. */
export async function refresh(...queryKey: string[]): Promise<void> {
  await cache.cancelQueries({ queryKey });
  await cache.invalidateQueries({ queryKey });
}

/** How often work in progress is asked about. */
export const POLL_MS = 700;

/** The options that make an infinite query follow a list's cursor. */
export const BY_CURSOR = {
  initialPageParam: undefined as string | undefined,
  getNextPageParam: (page: { nextCursor: string | null }): string | null => page.nextCursor,
};
