import { domainToASCII } from 'node:url';
import { z } from 'zod';
import { boundedList, dateSchema, readWith, timeZoneSchema, validate } from '#core';
import { campaignIdSchema } from '../../campaign/index.js';
import { type Dimension, categorySchema, deviceSchema, parsePageAddress } from '../../events/index.js';
import { type Interval, PERIOD_NAMES, type Span } from './period.js';

export const PANEL_NAMES = [
  'summary',
  'filters',
  'articles',
  'categories',
  'campaigns',
  'timeseries',
] as const;
export type PanelName = (typeof PANEL_NAMES)[number];

/** A query as plain data, with nothing left to resolve. */
export interface PanelQuery {
  readonly panel: PanelName;
  readonly span: Span;
  /** The allowed values, for each column that is restricted. */
  readonly filters: readonly (readonly [Dimension, readonly string[]])[];
  readonly offset: number;
  readonly limit: number;
  readonly interval: Interval;
}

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

function pathOnly(text: string): string | undefined {
  const address = parsePageAddress(text);
  return address?.domain === undefined ? address?.url : undefined;
}

function allowed<Value extends z.ZodType<string>>(value: Value): z.ZodOptional<z.ZodType<z.output<Value>[]>> {
  return boundedList(value, { min: 0, max: 200 }).optional();
}

const filtersSchema = z
  .strictObject({
    device: allowed(deviceSchema),
    domain: allowed(categorySchema.overwrite((domain) => domainToASCII(domain) || domain.toLowerCase())),
    category: allowed(categorySchema),
    url: allowed(
      z
        .string()
        .max(4096)
        .transform(readWith(pathOnly, 'must be a path such as /a.html: the domain is a filter of its own')),
    ),
    campaignId: allowed(campaignIdSchema),
  })
  .meta({ id: 'Filters', description: 'Allowed values. An empty list allows all.' });

const commonSchema = z.strictObject({
  period: periodSchema,
  timeZone: timeZoneSchema.optional(),
  filters: filtersSchema.optional(),
});
const pagedSchema = commonSchema.extend({
  offset: z.int().min(0).max(1e9).optional(),
  limit: z.int().min(1).max(10_000).optional().meta({ default: 100 }),
});
const timeseriesSchema = commonSchema.extend({
  interval: z.enum(['hour', 'day', 'month']).optional().meta({ default: 'day' }),
});

export type PanelParams = z.infer<typeof pagedSchema> & z.infer<typeof timeseriesSchema>;

export const PARAMS_SCHEMAS: Record<PanelName, z.ZodType<PanelParams>> = {
  summary: commonSchema,
  filters: commonSchema,
  articles: pagedSchema,
  categories: pagedSchema,
  campaigns: pagedSchema,
  timeseries: timeseriesSchema,
};

export function parsePanelParams(panel: PanelName, sent: unknown, pathPrefix?: string): PanelParams {
  return validate(PARAMS_SCHEMAS[panel], sent, pathPrefix);
}

export function toPanelQuery(panel: PanelName, params: PanelParams, span: Span): PanelQuery {
  const { filters = {}, offset = 0, limit = 100, interval = 'day' } = params;
  const { campaignId: campaign_id, ...others } = filters;
  const restricted = (
    Object.entries({ ...others, campaign_id }) as [Dimension, string[] | undefined][]
  ).flatMap(([column, values = []]) => (values.length === 0 ? [] : [[column, values.toSorted()] as const]));
  return { panel, span, filters: restricted, offset, limit, interval };
}
