import { z } from 'zod';
import { instantTextSchema } from '#core';

export const SAMPLE_SIZE = 10;
const MAX_HEADINGS = 100;
const MAX_HEADING_LENGTH = 100;

const countsSchema = z.record(z.string(), z.int().min(0));

/** What an import shows of its file, so that a person can tell whether it was read as meant. */
export const previewSchema = z.object({
  sample: z
    .array(z.union([z.string(), z.record(z.string(), z.unknown())]))
    .meta({ description: `The first ${SAMPLE_SIZE} ids or events, as read.`, example: ['u1', 'u2'] }),
  columns: z
    .object({ read: z.array(z.string()), ignored: z.array(z.string()) })
    .meta({ description: 'The headings in the file.', example: { read: ['user_id'], ignored: ['Name'] } }),
  skipped: countsSchema.meta({ description: 'Rows that were passed over, by cause.', example: { empty: 2 } }),
  baseVersion: z.int().min(0).nullable().meta({
    description: 'The version of the list that the file was compared with. Send it as `ifVersion`.',
  }),
  lookalikes: z.int().min(0).nullable().meta({
    description: 'Ids in the file of a list that differ from another only in letter case or Unicode form.',
  }),
  totals: z
    .object({
      events: z.int().min(0),
      byType: countsSchema.meta({ example: { conversion: 2 } }),
      revenue: z.string().meta({ description: 'Net of refunds.', example: '12.5' }),
      withoutValue: z
        .int()
        .min(1)
        .optional()
        .meta({ description: 'Conversions that have no value, if there are any.' }),
      from: instantTextSchema.nullable(),
      to: instantTextSchema.nullable(),
    })
    .nullable()
    .meta({ description: 'What a history holds, and the times of its first and last events.' }),
  mapping: z
    .object({
      fields: z
        .record(z.string(), z.string())
        .meta({ description: 'The heading of each field that was found.', example: { at: 'event_time' } }),
      types: z.array(
        z.object({
          value: z.string().meta({ example: 'purchase' }),
          type: z.string().nullable().meta({
            description: 'A type, `skip`, or null if it has yet to be mapped.',
            example: 'conversion',
          }),
          rows: z.int().min(0),
        }),
      ),
    })
    .nullable()
    .meta({
      description:
        "How a history's columns were matched, and the values in its type column, commonest first.",
    }),
});

type PreviewAnswer = z.infer<typeof previewSchema>;
export type Columns = PreviewAnswer['columns'];

/** Stored as it is answered. Each field is absent until it is known. */
export type Preview = { readonly [Part in keyof PreviewAnswer]?: NonNullable<PreviewAnswer[Part]> };

export function presentPreview(preview: Preview): PreviewAnswer {
  const { sample = [], columns = { read: [], ignored: [] }, skipped = {} } = preview;
  const { baseVersion = null, lookalikes = null, totals = null, mapping = null } = preview;
  return { sample, columns, skipped, baseVersion, lookalikes, totals, mapping };
}

/** Sorts a header into the columns that are read and the others, cut to fit in the record. */
export function columnsOf(header: readonly string[], read: readonly number[]): Columns {
  const shown = (headings: readonly string[]): string[] =>
    headings
      .map((heading) =>
        heading
          .replace(/\p{Cc}+/gu, ' ')
          .trim()
          .slice(0, MAX_HEADING_LENGTH)
          .toWellFormed(),
      )
      .filter((heading) => heading !== '')
      .slice(0, MAX_HEADINGS);
  return {
    read: shown(header.filter((_, column) => read.includes(column))),
    ignored: shown(header.filter((_, column) => !read.includes(column))),
  };
}
