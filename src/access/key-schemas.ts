import { z } from 'zod';
import { boundedList, idSchema, instantTextSchema } from '#core';
import { pageQuery } from '#http';
import { SCOPES } from './scopes.js';

const scopeSchema = z.enum(SCOPES, `must be one of ${SCOPES.join(', ')}`);

export const newKeySchema = z
  .strictObject({
    id: z
      .string()
      .regex(/^[\w-]{16,36}$/, 'must be 16 to 36 of A-Za-z0-9_-')
      .optional()
      .meta({ description: 'Choose one, to be able to revoke the key if this answer is lost.' }),
    user: idSchema,
    scopes: boundedList(scopeSchema, { min: 1, max: 20 }),
  })
  .meta({ example: { user: 'checkout-service', scopes: ['serve'] } });
export type NewKey = z.infer<typeof newKeySchema>;

export const callerSchema = z.object({ user: z.string(), scopes: z.array(scopeSchema) });

export const keySchema = callerSchema.extend({ id: z.string(), createdAt: instantTextSchema });
export type Key = z.infer<typeof keySchema>;

export const issuedKeySchema = keySchema.extend({
  key: z.string().meta({ description: 'Shown only this once.' }),
});
export type IssuedKey = z.infer<typeof issuedKeySchema>;

export const keyListSchema = z.strictObject(pageQuery(z.tuple([z.int(), z.string()])));
export type KeyListQuery = z.infer<typeof keyListSchema>;
