import { createContext, use } from 'react';
import type { Caller, Scope } from '../api/types';

export const CallerContext = createContext<Caller>({ user: '', scopes: [] });

export function allows({ scopes }: Caller, scope: Scope): boolean {
  return scopes.some((held) => held === scope || held === 'admin' || (held === 'manage' && scope === 'read'));
}

export function useAllowed(scope: Scope): boolean {
  return allows(use(CallerContext), scope);
}

/** Whether the caller is of the shop, and not an advertiser. */
export function useIsStaff(): boolean {
  return use(CallerContext).advertiserId === undefined;
}
