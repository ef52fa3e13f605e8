import { ApiResponse } from '@nestjs/swagger';
import { z } from 'zod';
import { flagSchema, wholeNumberSchema } from '#core';
import { UPLOAD_OPTIONS, UploadBody, WORKBOOK_TYPE } from '../../imports/index.js';

/** The OpenAPI file, and so each client that is generated from it, types a version in a URL as a string. */
const versionSchema = z
  .string()
  .meta({ pattern: '^\\d{1,9}$' })
  .pipe(wholeNumberSchema<string>(0, 999_999_999));

export const listUploadSchema = z
  .strictObject({
    mode: z.enum(['replace', 'add', 'remove']).meta({ example: 'replace' }),
    ...UPLOAD_OPTIONS,
    allowShrink: flagSchema.prefault('false').meta({
      description: 'Let a replace leave under half of the audience, or keep nobody of 100 or more.',
    }),

    skipEmpty: flagSchema.prefault('false').meta({ description: 'Pass over the rows that have no id.' }),
    ifVersion: versionSchema.optional().meta({
      description: 'Fail unless the list is still at this version: the `baseVersion` of a dry run.',
    }),
    header: flagSchema
      .prefault('true')
      .meta({ description: 'With `false`, the first column of a table holds the ids.' }),
    column: z
      .string()
      .trim()
      .min(1)
      .max(200)
      .optional()
      .meta({ description: 'The heading over the ids, if not `user_id`.' }),
  })
  .refine(({ header, column }) => header || column === undefined, {
    path: ['column'],
    error: 'cannot go with header=false',
  });

export type ListUploadOptions = z.infer<typeof listUploadSchema>;

export const audienceUploadSchema = listUploadSchema.safeExtend({
  allowUntargeted: flagSchema
    .prefault('false')
    .meta({ description: 'Store the list although the campaign is not targeted.' }),
});
export type AudienceUploadOptions = z.infer<typeof audienceUploadSchema>;

export const listDownloadSchema = z.strictObject({
  version: versionSchema.optional().meta({ description: 'An earlier version of the list.' }),
  format: z
    .enum(['csv', 'xlsx'])
    .default('csv')
    .meta({ description: 'In a workbook, Excel keeps the zeros of an id such as `00123`.' }),
});
export type ListDownloadQuery = z.infer<typeof listDownloadSchema>;

export const ListUploadBody = UploadBody({
  'text/csv': 'user_id\nu1\nu2',
  'text/plain': 'u1\nu2',
  'application/json': { userIds: ['u1', 'u2'] },
});

export const ListDownloadResponse = ApiResponse({
  status: 200,
  content: {
    'text/csv': { schema: { type: 'string' } },
    [WORKBOOK_TYPE]: { schema: { type: 'string', format: 'binary' } },
  },
});
