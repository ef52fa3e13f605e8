import { z } from 'zod';
import { type InvalidField, boundedList, dateSchema, timeZoneSchema, validate } from '#core';
import { campaignIdSchema } from '../../campaign/index.js';
import {
  type Dimension,
  categorySchema,
  deviceSchema,
  parseDomain,
  parsePageAddress,
} from '../../events/index.js';
import { INTERVALS, type Interval, PERIOD_NAMES, type Span, defaultInterval } from './period.js';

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

const PATH_RULE = 'must be a path such as /a.html: the domain is a filter of its own';

function isPath(text: string): boolean {
  const address = parsePageAddress(text, []);
  return address !== undefined && address.domain === undefined;
}

function allowed<Value extends z.ZodType<string>>(value: Value): z.ZodOptional<z.ZodType<z.output<Value>[]>> {
  return boundedList(value, { min: 0, max: 200 }).optional();
}

const filtersSchema = z
  .strictObject({
    device: allowed(deviceSchema),
    domain: allowed(categorySchema),
    category: allowed(categorySchema),
    url: allowed(z.string().max(4096).refine(isPath, PATH_RULE)),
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
  interval: z
    .enum(INTERVALS)
    .optional()
    .meta({ description: 'Without it, `day`, or `month` where the days would be too many.' }),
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

/** The filters that would match more than they say, since events keep no such detail. Paths are from the parameters. */
export function findWidenedFilters(
  { filters = {} }: PanelParams,
  pageQueryKeys: readonly string[],
): InvalidField[] {
  const { url = [], domain = [] } = filters;
  const keptKeys = pageQueryKeys.length === 0 ? 'none' : pageQueryKeys.join(', ');
  const widened = (name: string, isWidened: readonly boolean[], message: string): InvalidField[] =>
    isWidened.flatMap((is, index) => (is ? [{ path: `filters.${name}.${index}`, message }] : []));
  return [
    ...widened(
      'url',
      url.map((text) => parsePageAddress(text, pageQueryKeys)?.isShortened === true),
      `has a query or fragment that is no part of a page. Pages keep a route such as #/cart, and the keys in ENDCAP_PAGE_QUERY_KEYS (${keptKeys})`,
    ),
    ...widened(
      'domain',
      domain.map((text) => parseDomain(text) === undefined),
      'must be a host name such as www.example.com, with no scheme, port or path',
    ),
  ];
}

/** Filters are read by the rules that events are. */
export function toPanelQuery(
  panel: PanelName,
  params: PanelParams,
  span: Span,
  pageQueryKeys: readonly string[],
): PanelQuery {
  const { filters = {}, offset = 0, limit = 100, interval = defaultInterval(span) } = params;
  const columns: Record<Dimension, readonly string[] | undefined> = {
    device: filters.device,
    domain: filters.domain?.map((text) => parseDomain(text) ?? text),
    category: filters.category,
    url: filters.url?.map((text) => parsePageAddress(text, pageQueryKeys)?.url ?? text),
    campaign_id: filters.campaignId,
  };
  const restricted = (Object.entries(columns) as [Dimension, string[] | undefined][]).flatMap(
    ([column, values = []]) => (values.length === 0 ? [] : [[column, values.toSorted()] as const]),
  );
  return { panel, span, filters: restricted, offset, limit, interval };
}
