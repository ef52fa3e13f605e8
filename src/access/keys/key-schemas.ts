import { z } from 'zod';
import { formatInstant, idSchema, instantSchema, instantTextSchema } from '#core';
import { pageQuery } from '#http';
import type { Caller } from '../caller.js';
import { GRANT_FIELDS, scopeSchema } from '../grant.js';

export const newKeySchema = z
  .strictObject({
    id: z
      .string()
      .regex(/^[\w-]{16,36}$/, 'must be 16 to 36 of A-Za-z0-9_-')
      .optional()
      .meta({ description: 'Choose one, to be able to revoke the key if this answer is lost.' }),
    user: idSchema,
    ...GRANT_FIELDS,
    expiresAt: instantSchema.nullish().meta({ description: 'From then on it is refused.' }),
  })
  .meta({ example: { user: 'checkout-service', scopes: ['serve'] } });
export type NewKey = z.infer<typeof newKeySchema>;

export const callerSchema = z.object({
  user: z.string(),
  scopes: z.array(scopeSchema),
  advertiserId: z.string().optional().meta({ description: "Only for an advertiser's key." }),
  expiresAt: instantTextSchema.optional(),
});
export type CallerAnswer = z.infer<typeof callerSchema>;

export function presentCaller({
  user,
  scopes,
  advertiserId,
  expiresAt,
}: Omit<Caller, 'principal'>): CallerAnswer {
  return {
    user,
    scopes: [...scopes],
    ...(advertiserId !== null && { advertiserId }),
    ...(expiresAt !== null && { expiresAt: formatInstant(expiresAt) }),
  };
}

export const keySchema = callerSchema.extend({ id: z.string(), createdAt: instantTextSchema });
export type Key = z.infer<typeof keySchema>;

export const issuedKeySchema = keySchema.extend({
  key: z.string().meta({ description: 'Shown only this once.' }),
});
export type IssuedKey = z.infer<typeof issuedKeySchema>;

export const keyListSchema = z.strictObject(pageQuery(z.tuple([z.int(), z.string()])));
export type KeyListQuery = z.infer<typeof keyListSchema>;
