import { cache } from './cache';

/** How often an open page reads again what colleagues, spend or the clock can change. */
export const FRESH_MS = 10_000;

/** Has every query whose key starts so follow the service, while it is on screen. */
export function keepFresh(...queryKey: string[]): void {
  cache.setQueryDefaults(queryKey, { refetchInterval: FRESH_MS });
}
