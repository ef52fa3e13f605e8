import { declareOperation } from '#http';

export const SCOPES = ['serve', 'manage', 'read', 'report', 'privacy', 'metrics', 'admin'] as const;
export type Scope = (typeof SCOPES)[number];

/** Who may call the GET routes of campaign management. */
export const READERS: readonly Scope[] = ['manage', 'read'];

/** Declares a route's scopes and its documentation. `admin` may call every route. */
export const Operation = declareOperation<Scope>;
