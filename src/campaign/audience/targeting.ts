import { type Item, type TableDefinition, missingAttributes } from '#aws';
import { MINUTE_MS } from '#core';
import type { Campaign } from '../campaigns/campaign-row.js';

/**
 * One row for each change to a user's membership: `u` is the user, `c` is `listKey#version`, and `m` says
 * whether that version added or removed them. Attribute names are billed in each of hundreds of millions of rows.
 */
export const TARGETING_TABLE: TableDefinition = { name: 'targeting', key: ['u', 'c'] };

/**
 * The user's partition also has a row for each capped campaign and period in which they saw it: `c` is
 * `~campaign#end`, with the period's end in minutes, and `i` is the set of impressions.
 */
const IMPRESSIONS_PREFIX = '~';

/**
 * The end of the period that a coupon's use is stored under, as impressions are. Its set has the number of each change:
 * 1 for the first redemption, 2 for giving that back, and so on. So writes may come late, twice or in any order.
 */
export const REDEMPTIONS_END_MS = Date.UTC(9999, 1);
const REDEMPTIONS_SUFFIX = `#${REDEMPTIONS_END_MS / MINUTE_MS}`;

export const PARTITION_ATTRIBUTES = 'c, m, i';

export function impressionsKey(userId: string, campaignId: string, periodEndMs: number): Item {
  return targetingKey(userId, IMPRESSIONS_PREFIX + campaignId, periodEndMs / MINUTE_MS);
}

/** What a user has done with campaigns. */
export interface UserCounts {
  /** The counted impressions of capped campaigns, of all periods, by campaign. */
  readonly impressions: ReadonlyMap<string, readonly string[]>;
  /** The campaigns whose coupons they have used. */
  readonly redeemed: readonly string[];
}

export function countsFrom(rows: readonly Item[]): UserCounts {
  const impressions = new Map<string, readonly string[]>();
  const redeemed: string[] = [];
  for (const row of rows) {
    const sortKey = row.c?.S;
    if (!sortKey?.startsWith(IMPRESSIONS_PREFIX)) continue;
    const campaignId = sortKey.slice(IMPRESSIONS_PREFIX.length, sortKey.indexOf('#'));
    const marks = row.i?.SS ?? missingAttributes('i');
    if (!sortKey.endsWith(REDEMPTIONS_SUFFIX))
      impressions.set(campaignId, marks.concat(impressions.get(campaignId) ?? []));
    else if (Math.max(...marks.map(Number)) % 2 === 1) redeemed.push(campaignId);
  }
  return { impressions, redeemed };
}

export function targetingKey(userId: string, listKey: string, version: number): Item {
  return { u: { S: userId }, c: { S: `${listKey}#${version}` } };
}

export function targetingRow(userId: string, listKey: string, version: number, member: boolean): Item {
  return { ...targetingKey(userId, listKey, version), m: { BOOL: member } };
}

/** A list by the id that the rules know it under. */
export type CommittedList = Pick<Campaign, 'id' | 'audienceVersion'>;

/**
 * The ids of the lists that hold the user. Their newest row among the committed versions decides, so the
 * rows of an import that is still being written change nothing.
 */
export function membershipsFrom(
  rows: readonly Item[],
  committed: (listKey: string) => CommittedList | undefined,
): Set<string> {
  const newest = new Map<string, number>();
  const memberships = new Set<string>();
  for (const row of rows) {
    // Not through a schema, which would cost a feed more than all of its rules.
    const sortKey = row.c?.S ?? missingAttributes('c');
    if (sortKey.startsWith(IMPRESSIONS_PREFIX)) continue;
    const isMember = row.m?.BOOL ?? missingAttributes('m');
    const separator = sortKey.indexOf('#');
    const list = committed(sortKey.slice(0, separator));
    const version = Number(sortKey.slice(separator + 1));
    if (list === undefined || version > list.audienceVersion || version < (newest.get(list.id) ?? 0))
      continue;
    newest.set(list.id, version);
    if (isMember) memberships.add(list.id);
    else memberships.delete(list.id);
  }
  return memberships;
}

export function versionOfRow({ c }: Item): number {
  return Number((c?.S ?? missingAttributes('c')).split('#')[1]);
}

/** Undefined for a row of impressions. */
export function listKeyOfRow({ c }: Item): string | undefined {
  const sortKey = c?.S ?? missingAttributes('c');
  return sortKey.startsWith(IMPRESSIONS_PREFIX) ? undefined : sortKey.slice(0, sortKey.indexOf('#'));
}
