import { z } from 'zod';
import { flagSchema } from '#core';

/** The query parameters of every upload. */
export const UPLOAD_OPTIONS = {
  dryRun: flagSchema.prefault('false').meta({ description: 'Show what is read, and change nothing.' }),
  sheet: z
    .string()
    .min(1)
    .max(200)
    .optional()
    .meta({ description: 'The sheet to read, where a workbook has several that are filled.' }),
};
