import { z } from 'zod';
import {
  DAY_MS,
  type InvalidField,
  boundedList,
  dateSchema,
  idSchema,
  instantSchema,
  timeZoneSchema,
  validate,
} from '#core';
import { EVENT_FIELDS, parseDomain, parsePageAddress } from '../../events/index.js';
import {
  COMPARISONS,
  INTERVALS,
  type Interval,
  MAX_BUCKETS,
  PERIOD_NAMES,
  type Span,
  comparedSpan,
  defaultInterval,
  hasTooManyBuckets,
} from './period.js';

export const PANEL_NAMES = [
  'summary',
  'filters',
  'articles',
  'categories',
  'campaigns',
  'timeseries',
] as const;
export type PanelName = (typeof PANEL_NAMES)[number];

export type Dimension = 'device' | 'domain' | 'category' | 'url' | 'campaign_id';

/** A query as plain data, with nothing left to resolve. */
export interface PanelQuery {
  readonly panel: PanelName;
  readonly span: Span;
  /** The allowed values, for each column that is restricted. */
  readonly filters: readonly (readonly [Dimension, readonly string[]])[];
  readonly offset: number;
  readonly limit: number;
  /** Always there for `timeseries`, and for `campaigns` where it is asked for. */
  readonly interval: Interval | undefined;
}

/** A query with what is settled before an engine sees it. */
export interface PlannedPanel extends PanelQuery {
  readonly advertiserIds: readonly string[];
  readonly comparedSpan: Span | undefined;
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

function allowed<Value extends z.ZodType<string>>(value: Value): z.ZodOptional<z.ZodType<z.output<Value>[]>> {
  return boundedList(value, { min: 0, max: 200 }).optional();
}

const filtersSchema = z
  .strictObject({
    device: allowed(EVENT_FIELDS.device.filter),
    domain: allowed(EVENT_FIELDS.domain.filter),
    category: allowed(EVENT_FIELDS.category.filter),
    url: allowed(EVENT_FIELDS.url.filter),
    campaignId: allowed(EVENT_FIELDS.campaignId.filter),
    advertiserId: allowed(idSchema),
  })
  .meta({ id: 'Filters', description: 'Allowed values. An empty list allows all.' });

export const dataVersionFields = {
  version: z.int().min(0).optional().meta({
    description: 'Reads the events as they were at this version, from `GET /v1/analytics/version`.',
  }),
  asOf: instantSchema
    .refine((at) => at >= Date.UTC(1990, 0) && at < Date.UTC(9998, 0), 'must be from 1990 to 9997')
    .optional()
    .meta({ description: 'Resolves a named period at this instant, rather than now.' }),
};

const commonSchema = z.strictObject({
  period: periodSchema,
  timeZone: timeZoneSchema.optional(),
  filters: filtersSchema.optional(),
  ...dataVersionFields,
});
const comparedSchema = commonSchema.extend({
  compare: z
    .enum(COMPARISONS)
    .optional()
    .meta({ description: 'Adds `comparison`, the same panel for that period.' }),
});
const pagedSchema = commonSchema.extend({
  offset: z.int().min(0).max(1e9).optional(),
  limit: z.int().min(1).max(10_000).optional().meta({ default: 100 }),
});
const campaignsSchema = pagedSchema.extend({
  interval: z
    .enum(INTERVALS)
    .optional()
    .meta({ description: 'Gives a row for each campaign and bucket in which it has events.' }),
});
const timeseriesSchema = comparedSchema.extend({
  interval: z
    .enum(INTERVALS)
    .optional()
    .meta({ description: 'Without it, `day`, or `month` where the days would be too many.' }),
});

export type PanelParams = z.infer<typeof pagedSchema> & z.infer<typeof timeseriesSchema>;

const example = { period: { name: 'last7Days' }, timeZone: 'Europe/Berlin' };

export const PARAMS_SCHEMAS: Record<PanelName, z.ZodType<PanelParams>> = {
  summary: comparedSchema.meta({ example: { ...example, compare: 'previous' } }),
  filters: commonSchema.meta({ example }),
  articles: pagedSchema.meta({ example: { ...example, limit: 10 } }),
  categories: pagedSchema.meta({ example: { ...example, filters: { device: ['smart'] } } }),
  campaigns: campaignsSchema.meta({ example: { ...example, interval: 'day' } }),
  timeseries: timeseriesSchema.meta({ example: { ...example, interval: 'day' } }),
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

export function findPeriodFaults({ span, comparedSpan: compared, interval }: PlannedPanel): InvalidField[] {
  const faults: InvalidField[] = [];
  if (interval && hasTooManyBuckets(span, interval))
    faults.push({
      path: 'interval',
      message: `gives more than ${MAX_BUCKETS} buckets: take a longer one, or a shorter period`,
    });
  if (compared && compared.fromMs < -DAY_MS)
    faults.push({ path: 'compare', message: 'would reach back before 1970' });
  return faults;
}

/** Filters are read by the rules that events are. */
export function toPanelQuery(
  panel: PanelName,
  params: PanelParams,
  span: Span,
  pageQueryKeys: readonly string[],
): PlannedPanel {
  const { filters = {}, offset = 0, limit = 100, compare, period } = params;
  const interval = params.interval ?? (panel === 'timeseries' ? defaultInterval(span) : undefined);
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
  return {
    panel,
    span,
    filters: restricted,
    offset,
    limit,
    interval,
    advertiserIds: filters.advertiserId ?? [],
    comparedSpan: compare && comparedSpan(span, compare, period.name),
  };
}

/** Allows only those of the campaigns that the query allows too. */
export function withinCampaigns(query: PanelQuery, campaignIds: readonly string[]): PanelQuery {
  const asked = query.filters.find(([column]) => column === 'campaign_id')?.[1];
  const allowedIds = campaignIds.filter((id) => asked?.includes(id) ?? true).sort();
  const others = query.filters.filter(([column]) => column !== 'campaign_id');
  // No campaign has an empty id, and no filter is an empty list.
  return { ...query, filters: [...others, ['campaign_id', allowedIds.length === 0 ? [''] : allowedIds]] };
}
