import { z } from 'zod';
import { flagSchema, labelSchema, readWith } from '#core';
import { pageQuery } from '#http';
import type { RowCondition } from '#tabular';

/** A value may have colons of its own. */
function readCondition(text: string): RowCondition | undefined {
  const [, heading = '', value = ''] = /^([^:]*):(.*)$/s.exec(text) ?? [];
  return heading.trim() === '' ? undefined : { heading: heading.trim(), value };
}

/** The query parameters of every upload. */
export const UPLOAD_OPTIONS = {
  dryRun: flagSchema.prefault('false').meta({ description: 'Show what is read, and change nothing.' }),
  fileName: labelSchema(255).optional().meta({ description: 'A name to know the import by.' }),
  sheet: z
    .string()
    .min(1)
    .max(200)
    .optional()
    .meta({ description: 'The sheet to read, where a workbook has several that are filled.' }),
  hiddenRows: z
    .enum(['skip', 'read'])
    .optional()
    .meta({ description: 'What to do with the rows of a workbook that are hidden or filtered out.' }),
  where: z
    .string()
    .max(400, { abort: true })
    .transform(readWith(readCondition, 'must be HEADING:VALUE'))
    .optional()
    .meta({ description: 'HEADING:VALUE, such as `campaign_id:18`, reads only the rows with that value.' }),
};

export const importListSchema = z.strictObject({
  ...pageQuery(z.int()),
  dryRuns: flagSchema.prefault('true').meta({ description: 'With `false`, dry runs are left out.' }),
});
export type ImportListQuery = z.infer<typeof importListSchema>;

export const revertQuerySchema = z.strictObject({
  confirm: flagSchema
    .prefault('false')
    .meta({ description: 'Take out the events that a failed revert has described, and asked about.' }),
});
export type RevertQuery = z.infer<typeof revertQuerySchema>;
