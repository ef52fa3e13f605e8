import { z } from 'zod';
import { formatMoney, moneyTextSchema } from '#core';
import { type Measure, type MeasuredRow, distinct, eventsOf, microsOf } from '../engines/measurement.js';

/** A figure that panels show, worked out from what the engines measure. */
export interface Metric {
  readonly schema: z.ZodType;
  readonly measures: readonly Measure[];
  /** Takes the values of `measures`, in their order. */
  readonly value: (...measured: bigint[]) => number | string | null;
  readonly isMoney?: boolean;
}

export const countSchema = z.int().min(0);

/** The first measure, less the second if there is one. */
function count(...measures: [Measure, Measure?]): Metric {
  return {
    schema: countSchema,
    measures: measures as Measure[],
    value: (all, less = 0n) => Number(all - less),
  };
}

/** The first measure, less the second if there is one. */
function money(...measures: [Measure, Measure?]): Metric {
  const value: Metric['value'] = (all, less = 0n) => formatMoney(all - less);
  return { schema: moneyTextSchema, measures: measures as Measure[], value, isMoney: true };
}

/** A metric that is added here is in every panel that has all the metrics, on every engine, and in their schemas and CSV files. */
export const METRICS = {
  views: count(eventsOf('view')),
  sessions: count(distinct('session_id')),
  users: count(distinct('user_id')),
  impressions: count(eventsOf('impression')),
  clicks: count(eventsOf('click')),
  conversions: count(eventsOf('conversion')),
  claims: count(eventsOf('claim')),
  ctr: {
    schema: z.number().nullable().meta({ description: 'Clicks ÷ impressions.' }),
    measures: [eventsOf('click'), eventsOf('impression')],
    value: (clicks, impressions) => (impressions === 0n ? null : Number(clicks) / Number(impressions)),
  },
  revenue: {
    ...money(microsOf('conversion'), microsOf('refund')),
    schema: moneyTextSchema.meta({ description: 'Conversions less refunds. It can be negative.' }),
  },
  spend: money(microsOf('spend')),
  refunds: money(microsOf('refund')),
  redemptions: {
    ...count(eventsOf('redemption'), eventsOf('redemption_reversed')),
    schema: z.int().nullable().meta({
      description:
        'Less those given back in the period. Null in a saved result from before redemptions were counted.',
    }),
  },
  invalidClicks: {
    ...count(eventsOf('invalid_click')),
    schema: countSchema.meta({
      description: 'Clicks that were refused as repeats. They are not among `clicks`.',
    }),
  },
} satisfies Record<string, Metric>;

export type MetricName = keyof typeof METRICS;
export const ALL_METRICS = Object.keys(METRICS) as MetricName[];

export function metricSchemas(names: readonly MetricName[]): Record<string, z.ZodType> {
  return Object.fromEntries(names.map((name) => [name, METRICS[name].schema]));
}

/** What an engine must measure for the metrics, each once. */
export function measuresFor(names: readonly MetricName[], ...others: readonly Measure[]): Measure[] {
  const measures = [...names.flatMap((name) => METRICS[name].measures), ...others];
  return [...new Map(measures.map((measure) => [measure.name, measure])).values()];
}

/** Without a row, these are the metrics of no events. */
export function readMetrics(names: readonly MetricName[], row: MeasuredRow = {}): object {
  return Object.fromEntries(
    names.map((name) => {
      const { measures, value }: Metric = METRICS[name];
      return [name, value(...measures.map((measure) => BigInt(row[measure.name] ?? 0)))];
    }),
  );
}
