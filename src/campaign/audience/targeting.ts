import { z } from 'zod';
import { type Item, type TableDefinition, decodeItem } from '#aws';
import type { Campaign } from '../catalog/campaign-row.js';

/**
 * One row for each change to a user's membership: `u` is the user, `c` is `campaign#version`, and `m` says
 * whether that version added or removed them. Attribute names are billed in each of hundreds of millions of rows.
 */
export const TARGETING_TABLE: TableDefinition = { name: 'targeting', key: ['u', 'c'] };

const targetingRowSchema = z.object({ c: z.string(), m: z.boolean() });

export function targetingKey(userId: string, campaignId: string, version: number): Item {
  return { u: { S: userId }, c: { S: `${campaignId}#${version}` } };
}

export function targetingRow(userId: string, campaignId: string, version: number, member: boolean): Item {
  return { ...targetingKey(userId, campaignId, version), m: { BOOL: member } };
}

export type CommittedVersions = (campaignId: string) => Pick<Campaign, 'audienceVersion'> | undefined;

/**
 * The campaigns whose audience holds the user. Their newest row among the committed versions decides, so the
 * rows of an import that is still being written change nothing.
 */
export function membershipsFrom(rows: readonly Item[], committed: CommittedVersions): Set<string> {
  const newest = new Map<string, number>();
  const memberships = new Set<string>();
  for (const row of rows) {
    const { c: sortKey, m: isMember } = decodeItem(row, targetingRowSchema);
    const separator = sortKey.indexOf('#');
    const campaignId = sortKey.slice(0, separator);
    const version = Number(sortKey.slice(separator + 1));
    if (version > (committed(campaignId)?.audienceVersion ?? 0) || version < (newest.get(campaignId) ?? 0))
      continue;
    newest.set(campaignId, version);
    if (isMember) memberships.add(campaignId);
    else memberships.delete(campaignId);
  }
  return memberships;
}
