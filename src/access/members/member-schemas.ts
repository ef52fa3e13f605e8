import { z } from 'zod';
import { formatInstant, idParamSchema, instantTextSchema, isId } from '#core';
import { pageQuery } from '#http';
import { GRANT_FIELDS, scopeSchema } from '../grant.js';
import { type MemberRow, foldEmail } from './member-row.js';

export const EXAMPLE_EMAIL = 'ann@acme.example';

export const newMemberSchema = z
  .strictObject({
    email: z
      .string()
      .refine(
        (text) => isId(text) && z.regexes.unicodeEmail.test(text),
        'must be an email address of at most 128 characters',
      )
      .transform(foldEmail),
    ...GRANT_FIELDS,
  })
  .meta({ example: { email: EXAMPLE_EMAIL, scopes: ['manage', 'report'], advertiserId: 'acme' } });
export type NewMember = z.infer<typeof newMemberSchema>;

export const memberListSchema = z.strictObject({
  advertiserId: idParamSchema.optional(),
  ...pageQuery(z.string()),
});
export type MemberListQuery = z.infer<typeof memberListSchema>;

export const memberSchema = z
  .object({
    id: z.string().meta({ description: 'The same as `email`.', example: EXAMPLE_EMAIL }),
    email: z.string().meta({ description: 'In lower case.', example: EXAMPLE_EMAIL }),
    scopes: z.array(scopeSchema),
    advertiserId: z.string().nullable(),
    createdAt: instantTextSchema,
  })
  .meta({ id: 'Member' });
export type Member = z.infer<typeof memberSchema>;

export function presentMember({ email, scopes, advertiserId, createdAt }: MemberRow): Member {
  return { id: email, email, scopes, advertiserId, createdAt: formatInstant(createdAt) };
}
