import { z } from 'zod';
import { instantTextSchema, moneyTextSchema } from '#core';
import type { CsvCell } from '#http';
import type { PanelName } from './panel-query.js';
import { INTERVALS } from './period.js';

export const TOP_FILTER_VALUES = 100;

const count = z.int().min(0);

const metricsSchema = z.object({
  views: count,
  sessions: count,
  users: count,
  impressions: count,
  clicks: count,
  conversions: count,
  claims: count,
  ctr: z.number().nullable().meta({ description: 'Clicks ÷ impressions.' }),
  revenue: moneyTextSchema.meta({ description: 'Conversions less refunds. It can be negative.' }),
  spend: moneyTextSchema,
  refunds: moneyTextSchema,
  redemptions: z.int().nullable().meta({
    description:
      'Less those given back in the period. Null in a result saved by 0.1.0, which did not count them.',
  }),
});
export type PanelMetrics = z.infer<typeof metricsSchema>;

const MONEY_METRICS = new Set<string>(['revenue', 'spend', 'refunds'] satisfies (keyof PanelMetrics)[]);

const ROWS = {
  summary: metricsSchema,
  articles: z.object({ url: z.string(), domain: z.string().nullable(), views: count, sessions: count }),
  categories: z.object({ category: z.string(), views: count, sessions: count }),
  campaigns: z.object({
    start: instantTextSchema.optional().meta({ description: 'Only with an `interval`.' }),
    campaignId: z.string(),
    ...metricsSchema.shape,
  }),
  timeseries: z.object({ start: instantTextSchema, ...metricsSchema.shape }),
};

const period = z
  .object({ from: instantTextSchema, to: instantTextSchema })
  .meta({ description: '`to` is left out of it.' });
const viewsByValue = z.record(z.string(), count).meta({ example: { smart: 5000 } });

const summarySchema = metricsSchema.extend({ period });
const timeseriesSchema = z.object({ list: z.array(ROWS.timeseries), interval: z.enum(INTERVALS), period });

export const RESULT_SCHEMAS = {
  summary: summarySchema.extend({ comparison: summarySchema.optional() }).meta({ id: 'SummaryResult' }),
  filters: z
    .object({ devices: viewsByValue, domains: viewsByValue, categories: viewsByValue, period })
    .meta({ id: 'FiltersResult' }),
  articles: z.object({ list: z.array(ROWS.articles), total: count, period }).meta({ id: 'ArticlesResult' }),
  categories: z
    .object({ list: z.array(ROWS.categories), total: count, period })
    .meta({ id: 'CategoriesResult' }),
  campaigns: z
    .object({ list: z.array(ROWS.campaigns), total: count, interval: z.enum(INTERVALS).optional(), period })
    .meta({ id: 'CampaignsResult' }),
  timeseries: timeseriesSchema
    .extend({ comparison: timeseriesSchema.optional() })
    .meta({ id: 'TimeseriesResult' }),
} satisfies Record<PanelName, z.ZodType>;

/** A panel's result, before its period and comparison are added. */
export type Figures<Panel extends PanelName> = Panel extends PanelName
  ? Omit<z.infer<(typeof RESULT_SCHEMAS)[Panel]>, 'period' | 'comparison'>
  : never;

type Row = Record<string, string | number | null>;

/** A result as a header and rows. Money is marked, so that a spreadsheet gets it as a number. */
export function toTable(panel: PanelName, result: object): CsvCell[][] {
  if (panel === 'filters') {
    const { devices, domains, categories } = result as Figures<'filters'>;
    const rows = Object.entries({ device: devices, domain: domains, category: categories }).flatMap(
      ([filter, views]) =>
        Object.entries(views)
          .sort(([, first], [, second]) => second - first)
          .map((entry) => [filter, ...entry]),
    );
    return [['filter', 'value', 'views'], ...rows];
  }
  const columns = Object.keys(ROWS[panel].shape).filter(
    (column) => panel !== 'campaigns' || column !== 'start' || 'interval' in result,
  );
  const toCell = (row: Row, column: string): CsvCell =>
    MONEY_METRICS.has(column) ? { decimal: String(row[column]) } : (row[column] ?? null);
  const rowsOf = (figures: object): CsvCell[][] =>
    ((panel === 'summary' ? [figures] : (figures as { list: object[] }).list) as Row[]).map((row) =>
      columns.map((column) => toCell(row, column)),
    );
  const { comparison } = result as { comparison?: object };
  if (comparison === undefined) return [columns, ...rowsOf(result)];
  return [
    ['period', ...columns],
    ...rowsOf(result).map((row) => ['current', ...row]),
    ...rowsOf(comparison).map((row) => ['comparison', ...row]),
  ];
}

export const dataVersionSchema = z
  .object({ version: count.meta({ example: 42 }), asOf: instantTextSchema })
  .meta({
    id: 'DataVersion',
    description: 'Panels that are given both agree with each other, whatever arrives meanwhile.',
  });
export type DataVersion = z.infer<typeof dataVersionSchema>;
