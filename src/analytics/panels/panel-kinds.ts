import { z } from 'zod';
import { instantTextSchema } from '#core';
import type { CsvCell } from '#http';
import { EVENT_FIELDS } from '../../events/index.js';
import {
  BUCKET,
  type EventType,
  type Filter,
  type Measurement,
  type Ranking,
  type Sum,
  eventsOf,
} from '../engines/measurement.js';
import type { BucketLabel } from './buckets.js';
import type { FilterField } from './filters.js';
import { type MetricName, countSchema, measuresFor, metricSchemas, readMetrics } from './metrics.js';
import {
  type PanelParams,
  commonSchema,
  comparedSchema,
  pagedByIntervalSchema,
  pagedSchema,
  timeseriesSchema,
} from './panel-params.js';
import { tableOfRows, tableOfValues } from './panel-tables.js';
import { INTERVALS, type Interval, type Span, defaultInterval } from './period.js';

// The shapes that a panel can have. Each turns a short description into a whole panel.

/** What a caller has chosen, apart from the period. */
export interface PanelOptions {
  readonly filters: readonly Filter[];
  readonly offset: number;
  readonly limit: number;
  readonly interval: Interval | undefined;
}

export interface Panel {
  readonly description: string;
  readonly params: z.ZodType<PanelParams>;
  readonly result: z.ZodType;
  /** Only for a panel that always has buckets. */
  readonly defaultInterval?: (span: Span) => Interval;
  /** Whether each row of its list gets the `name` of its campaign. */
  readonly namesCampaigns?: boolean;
  readonly measurement: (options: PanelOptions) => Measurement;
  /** Makes the result, apart from its period. `labels` has one for each bucket. */
  readonly present: (
    rankings: readonly Ranking[],
    options: PanelOptions,
    labels: readonly BucketLabel[],
  ) => object;
  /** A result as the header and rows of a CSV file. */
  readonly toTable: (result: object) => CsvCell[][];
}

interface Described {
  readonly description: string;
  /** The name of its result's schema in the OpenAPI document. */
  readonly resultId: string;
  /** Parameters for that document's example, besides the period. */
  readonly example?: object;
}

interface WithMetrics extends Described {
  readonly metrics: readonly MetricName[];
}

const period = z
  .object({ from: instantTextSchema, to: instantTextSchema })
  .meta({ description: '`to` is left out of it.' });

const BUCKET_FLAGS = {
  partial: z.literal(true).optional().meta({ description: 'The period or the present cuts it short.' }),
  future: z.literal(true).optional().meta({ description: 'It has not begun.' }),
};

function documented(
  { description, resultId, example }: Described,
  params: z.ZodType<PanelParams>,
  result: z.ZodType,
): Pick<Panel, 'description' | 'params' | 'result'> {
  return {
    description,
    params: params.meta({
      example: { period: { name: 'last7Days' }, timeZone: 'Europe/Berlin', ...example },
    }),
    result: result.meta({ id: resultId }),
  };
}

function withComparison(result: z.ZodObject, comparison: z.ZodObject = result): z.ZodObject {
  return result.extend({ comparison: comparison.optional() });
}

/** The metrics of the whole period. */
export function totals(panel: WithMetrics): Panel {
  const { metrics } = panel;
  return {
    ...documented(panel, comparedSchema, withComparison(z.object({ ...metricSchemas(metrics), period }))),
    measurement: ({ filters }) => ({ filters, breakdowns: [[]], measures: measuresFor(metrics) }),
    present: ([ranking]) => readMetrics(metrics, ranking?.rows[0]),
    toTable: (result) => tableOfRows(metrics, result),
  };
}

/** The metrics of each bucket, empty ones included. */
export function timeline(panel: WithMetrics): Panel {
  const { metrics } = panel;
  const row = z.object({ start: instantTextSchema, ...BUCKET_FLAGS, ...metricSchemas(metrics) });
  const result = z.object({ list: z.array(row), interval: z.enum(INTERVALS), period });
  const counterpart = row.extend({
    start: instantTextSchema
      .nullable()
      .meta({ description: 'Null where there is no counterpart, as for 29 February.' }),
  });
  const comparison = result.extend({
    list: z.array(counterpart).meta({ description: 'One for each bucket of the period.' }),
  });
  return {
    ...documented(panel, timeseriesSchema, withComparison(result, comparison)),
    defaultInterval,
    measurement: ({ filters }) => ({ filters, breakdowns: [[BUCKET]], measures: measuresFor(metrics) }),
    present([ranking], { interval }, labels) {
      const rows = new Map(ranking?.rows.map((found) => [Number(found[BUCKET]), found]));
      const list = labels.map((label, bucket) => ({ ...label, ...readMetrics(metrics, rows.get(bucket)) }));
      return { list, interval };
    },
    toTable: (figures) => tableOfRows(['start', ...metrics], figures),
  };
}

interface RankedList extends WithMetrics {
  /** The field whose values are listed. An event without it is in no row. */
  readonly by: FilterField;
  /** Fields that tell equal values apart, as a domain does pages. They may be null. */
  readonly within?: readonly FilterField[];
  readonly rankBy: Sum;
  /** The one type of event that counts, if not all do. */
  readonly only?: EventType;
  /** Whether a caller may ask for a row for each bucket. */
  readonly takesInterval?: boolean;
}

/** One page of a field's values, each with its metrics. */
export function rankedList(panel: RankedList): Panel {
  const { by, within = [], metrics, rankBy, only, takesInterval = false } = panel;
  const namesCampaigns = by === 'campaignId';
  const row = z.object({
    ...(takesInterval && {
      start: instantTextSchema.optional().meta({ description: 'Only with an `interval`.' }),
    }),
    [by]: z.string(),
    ...Object.fromEntries(within.map((field) => [field, z.string().nullable()])),
    ...metricSchemas(metrics),
    ...(namesCampaigns && {
      name: z.string().nullable().optional().meta({
        description:
          'Null for a campaign that only events know. A result that an earlier release saved has none.',
      }),
    }),
  });
  const result = z.object({
    list: z.array(row),
    total: countSchema,
    ...(takesInterval && { interval: z.enum(INTERVALS).optional() }),
    period,
  });
  return {
    ...documented(panel, takesInterval ? pagedByIntervalSchema : pagedSchema, result),
    namesCampaigns,
    measurement: ({ filters, interval, offset, limit }) => ({
      filters: only ? [...filters, ['type', [only]]] : filters,
      breakdowns: [[...(interval ? [BUCKET] : []), ...[...within, by].map(columnOf)]],
      measures: measuresFor(metrics, rankBy),
      rankBy,
      page: { offset, limit },
    }),
    present: ([ranking], { interval }, labels) => ({
      list: ranking?.rows.map((found) => ({
        ...(interval && { start: labels[Number(found[BUCKET])]?.start }),
        ...Object.fromEntries([by, ...within].map((field) => [field, found[columnOf(field)]])),
        ...readMetrics(metrics, found),
      })),
      total: ranking?.total,
      ...(interval && { interval }),
    }),
    toTable: (figures) =>
      tableOfRows(
        [
          ...('interval' in figures ? ['start'] : []),
          by,
          ...within,
          ...metrics,
          ...(namesCampaigns ? ['name'] : []),
        ],
        figures,
      ),
  };
}

interface MostViewed extends Described {
  /** The field of each list, by the list's name in the result. */
  readonly lists: Readonly<Record<string, FilterField>>;
  readonly limit: number;
}

/** For each of several fields, the views of its most viewed values. */
export function mostViewed(panel: MostViewed): Panel {
  const { lists, limit } = panel;
  const names = Object.keys(lists);
  const views = eventsOf('view');
  const viewsByValue = z.record(z.string(), countSchema).meta({ example: { smart: 5000 } });
  const result = z.object({ ...Object.fromEntries(names.map((name) => [name, viewsByValue])), period });
  const columns = Object.values(lists).map(columnOf);
  return {
    ...documented(panel, commonSchema, result),
    measurement: ({ filters }) => ({
      filters: [...filters, ['type', ['view']]],
      breakdowns: columns.map((column) => [column]),
      measures: [views],
      rankBy: views,
      page: { offset: 0, limit },
    }),
    present(rankings) {
      const found = columns.map((column, index) =>
        Object.fromEntries(
          rankings[index]?.rows.map((row) => [String(row[column]), Number(row[views.name])]) ?? [],
        ),
      );
      return Object.fromEntries(names.map((name, index) => [name, found[index]]));
    },
    toTable: (figures) => tableOfValues(lists, figures),
  };
}

function columnOf(field: FilterField): string {
  return EVENT_FIELDS[field].column;
}
