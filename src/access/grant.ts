import type { EntityManager } from 'typeorm';
import { z } from 'zod';
import { boundedList, idSchema, invalidField } from '#core';
import { hasRow } from '#sql';
import { ADVERTISER_SCOPES, SCOPES, type Scope } from './scopes.js';

// What a key or a member may do, and for whom.

export interface Grant {
  readonly scopes: Scope[];
  readonly advertiserId: string | null;
}

export const scopeSchema = z.enum(SCOPES, `must be one of ${SCOPES.join(', ')}`);

export const GRANT_FIELDS = {
  scopes: boundedList(scopeSchema, { min: 1, max: 20 }),
  advertiserId: idSchema.nullish().meta({
    description: `Keeps it to this advertiser's own things. Its scopes can then be ${ADVERTISER_SCOPES.join(', ')}.`,
    example: 'acme',
  }),
};

/** Throws 400 unless it can be granted. */
export async function checkGrant(
  db: EntityManager,
  { scopes, advertiserId = null }: z.infer<z.ZodObject<typeof GRANT_FIELDS>>,
): Promise<Grant> {
  if (advertiserId !== null && !scopes.every((scope) => ADVERTISER_SCOPES.includes(scope)))
    throw invalidField('scopes', `must be among ${ADVERTISER_SCOPES.join(', ')} for an advertiser`);
  // In plain SQL, since the advertisers module imports this one.
  if (advertiserId !== null && !(await hasRow(db, 'advertisers WHERE id = ?', [advertiserId])))
    throw invalidField('advertiserId', 'names no advertiser: create it first');
  return { scopes: [...new Set(scopes)], advertiserId };
}
