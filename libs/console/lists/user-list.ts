import { refresh } from '../api/cache';

/** A campaign's own list, or a segment. */
export interface UserList {
  readonly owner: 'campaign' | 'segment';
  readonly id: string;
  readonly users: number;
  /** Whether it has no effect for now, as on a campaign that is not targeted. */
  readonly isIgnored?: boolean;
  /** Whether those who leave it are shown campaigns again. */
  readonly isOptOut?: boolean;
}

/** What differs between the two owners. */
export const OWNERS = {
  campaign: {
    imports: '/v1/campaigns/{id}/audience/imports',
    members: '/v1/campaigns/{id}/audience',
    fileName: 'audience',
    refresh: (): Promise<void> => refresh('campaigns'),
  },
  segment: {
    imports: '/v1/segments/{id}/imports',
    members: '/v1/segments/{id}/members',
    fileName: 'members',
    refresh: (): Promise<void> => refresh('segments'),
  },
} as const;
