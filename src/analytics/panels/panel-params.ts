import { z } from 'zod';
import { dateSchema, instantSchema, instantTextSchema, timeZoneSchema } from '#core';
import { COMPARISONS } from './comparison.js';
import { filtersSchema } from './filters.js';
import { INTERVALS, PERIOD_NAMES } from './period.js';

const periodDate = dateSchema.refine((date) => date >= '1970' && date < '9999', 'must be from 1970 to 9998');

const periodSchema = z
  .strictObject({ name: z.enum(PERIOD_NAMES), from: periodDate, to: periodDate })
  .partial()
  .refine(
    ({ name, from, to }) => (name === undefined ? from && to : !from && !to),
    'must be {from, to} or {name}',
  )
  .refine(({ from = '', to = '9' }) => from <= to, { path: ['to'], error: 'must not be before from' })
  .meta({
    id: 'Period',
    description: 'Either local dates, both included, or a name.',
    example: { name: 'last7Days' },
  });

export const dataVersionSchema = z
  .object({ version: z.int().min(0).meta({ example: 42 }), asOf: instantTextSchema })
  .meta({
    id: 'DataVersion',
    description: 'Panels that are given both agree with each other, whatever arrives meanwhile.',
  });
export type DataVersion = z.infer<typeof dataVersionSchema>;

export const dataVersionFields = {
  version: z.int().min(0).optional().meta({
    description: 'Reads the events as they were at this version, from `GET /v1/analytics/version`.',
  }),
  asOf: instantSchema
    .refine((at) => at >= Date.UTC(1990, 0) && at < Date.UTC(9998, 0), 'must be from 1990 to 9997')
    .optional()
    .meta({ description: 'Takes this instant for the present, in named periods and comparisons.' }),
};

export const commonSchema = z.strictObject({
  period: periodSchema,
  timeZone: timeZoneSchema.optional(),
  filters: filtersSchema.optional(),
  ...dataVersionFields,
});
export const comparedSchema = commonSchema.extend({
  compare: z.enum(COMPARISONS).optional().meta({
    description:
      'Adds `comparison`, the same panel for that period. One that is under way is compared up to the present.',
  }),
});
export const pagedSchema = commonSchema.extend({
  offset: z.int().min(0).max(1e9).optional(),
  limit: z.int().min(1).max(10_000).optional().meta({ default: 100 }),
});
export const pagedByIntervalSchema = pagedSchema.extend({
  interval: z
    .enum(INTERVALS)
    .optional()
    .meta({ description: 'Gives each item of the list a row for each bucket in which it has events.' }),
});
export const timeseriesSchema = comparedSchema.extend({
  interval: z
    .enum(INTERVALS)
    .optional()
    .meta({ description: 'Without it, `day`, or `month` where the days would be too many.' }),
});

export type PanelParams = z.infer<typeof pagedSchema> & z.infer<typeof timeseriesSchema>;
