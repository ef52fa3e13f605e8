import { z } from 'zod';
import {
  type Micros,
  WEEKDAYS,
  boundedList,
  formatMoney,
  moneySchema,
  moneyTextSchema,
  parseMoney,
} from '#core';
import { campaignIdSchema } from './campaign-id.js';

// The fields that say where, when, to whom, how often and at what price a campaign is served.

const MAX_PLACEMENTS = 50;
const MAX_WINDOWS = 50;
const MAX_SEGMENTS = 50;
const MAX_WEIGHT = 1_000_000;
const MAX_CAPPED_IMPRESSIONS = 1000;
const EVENTS_PER_PRICE = { click: 1n, thousandImpressions: 1000n } as const;

export const placementSchema = z
  .string()
  .regex(/^[\w.:/-]{1,64}$/, 'must be 1 to 64 letters, digits or any of _ - . : /')
  .meta({ example: 'home' });

function setOf<Item extends z.ZodType>(item: Item, min: number, max: number): z.ZodType<z.output<Item>[]> {
  return boundedList(item, { min, max }).transform((items) => [...new Set(items)]);
}

const windowAnswerSchema = z.strictObject({
  days: z.array(z.enum(WEEKDAYS)).meta({ description: 'The days on which it opens.' }),
  from: z
    .string()
    .regex(/^([01]\d|2[0-3]):[0-5]\d$/, 'must be a time from 00:00 to 23:59')
    .meta({ example: '11:30' }),
  to: z
    .string()
    .regex(/^(([01]\d|2[0-3]):[0-5]\d|24:00)$/, 'must be a time from 00:00 to 24:00')
    .meta({ description: 'Not included. A time before `from` is on the next day.', example: '14:00' }),
});
export type HoursWindow = z.infer<typeof windowAnswerSchema>;

const windowSchema = windowAnswerSchema
  .extend({ days: setOf(z.enum(WEEKDAYS), 1, 2 * WEEKDAYS.length) })
  .refine(({ from, to }) => from !== to, {
    path: ['to'],
    message: 'must differ from "from"; a whole day is 00:00 to 24:00',
  });

const segmentIdsSchema = setOf(campaignIdSchema.meta({ example: 'gold' }), 0, MAX_SEGMENTS).exactOptional();
const segmentsSchema = z.strictObject({ include: segmentIdsSchema, exclude: segmentIdsSchema });
export type CampaignSegments = Required<z.infer<typeof segmentsSchema>>;

const frequencyCapSchema = z.strictObject({
  impressions: z.int().min(1).max(MAX_CAPPED_IMPRESSIONS).meta({ example: 3 }),
  per: z.enum(['hour', 'day', 'week', 'campaign']),
});
export type FrequencyCap = z.infer<typeof frequencyCapSchema>;

const priceAnswerSchema = z.strictObject({
  per: z.enum(['click', 'thousandImpressions']),
  amount: moneyTextSchema,
});
export type Price = z.infer<typeof priceAnswerSchema>;

const priceSchema = priceAnswerSchema
  .extend({ amount: moneySchema })
  .transform(({ per, amount }, context): Price => {
    const refuse = (message: string): void =>
      void context.issues.push({ code: 'custom', path: ['amount'], message, input: amount });
    if (amount === 0n) refuse('must be above 0; for no price, send price: null');
    if (amount % EVENTS_PER_PRICE[per] !== 0n)
      refuse('must have at most 3 decimal places, so that one impression costs an exact amount');
    return { per, amount: formatMoney(amount) };
  });

export const SERVING_FIELDS = {
  placements: setOf(placementSchema, 0, MAX_PLACEMENTS)
    .nullable()
    .meta({ description: 'Where it is shown. Without any, everywhere.' }),
  weight: z
    .int()
    .min(1)
    .max(MAX_WEIGHT)
    .meta({ description: 'Its share of the draws among campaigns of its priority.', example: 1 }),
  hours: boundedList(windowSchema, { min: 0, max: MAX_WINDOWS })
    .nullable()
    .meta({ description: 'When it is shown, in `timeZone`. Without any, always.' }),
  segments: segmentsSchema.nullable().meta({
    description:
      '`include` adds to a targeted campaign’s own list. `exclude` always wins. A list that is left out stays as it is.',
  }),
  frequencyCap: frequencyCapSchema.nullable().meta({ description: 'How often one user may see it.' }),
  price: priceSchema.nullable().meta({ description: 'What `POST /v1/events` charges to its budget.' }),
};

export const servingAnswerSchema = z.object({
  placements: z.array(placementSchema).nullable(),
  weight: SERVING_FIELDS.weight,
  hours: z.array(windowAnswerSchema).nullable(),
  segments: z.object({ include: z.array(z.string()), exclude: z.array(z.string()) }).nullable(),
  frequencyCap: frequencyCapSchema.nullable(),
  price: priceAnswerSchema.nullable(),
});
type ServingFields = z.infer<typeof servingAnswerSchema>;

export function servingFieldsOf(campaign: ServingFields): ServingFields {
  const { placements, weight, hours, segments, frequencyCap, price } = campaign;
  return { placements, weight, hours, segments, frequencyCap, price };
}

const costs = new WeakMap<Price, Micros>();

/** What one click or one impression costs. Every feed and event asks, so each price is parsed once. */
export function costPerEvent(price: Price): Micros {
  let cost = costs.get(price);
  if (cost === undefined)
    costs.set(price, (cost = (parseMoney(price.amount) ?? 0n) / EVENTS_PER_PRICE[price.per]));
  return cost;
}
