import { z } from 'zod';
import {
  DAY_MS,
  describeField,
  findInvalidFields,
  idSchema,
  instantSchema,
  moneySchema,
  readWith,
} from '#core';
import { campaignIdSchema } from '../../campaign/index.js';
import { URL_RULE, parsePageAddress } from './page-address.js';
import { EARLIEST_EVENT_MS, SENT_TYPES, type StoredEvent } from './stored-event.js';

export const deviceSchema = z
  .enum(
    ['desktop', 'smart', 'mobile', 'tablet', 'unknown'],
    'must be desktop, smart, mobile, tablet or unknown',
  )
  .transform((device) => (device === 'mobile' ? 'smart' : device));

export const categorySchema = z
  .string()
  .max(256)
  .refine((text) => !/\p{Cs}|\0/u.test(text), 'must be valid text');

export const sentEventSchema = z.strictObject({
  id: idSchema.meta({ description: 'It counts once within its type and UTC day.', example: 'e1' }),
  at: instantSchema,
  type: z.enum(SENT_TYPES, `must be one of ${SENT_TYPES.join(', ')}`),
  userId: idSchema.nullish(),
  sessionId: idSchema.nullish(),
  url: z.string().max(4096).transform(readWith(parsePageAddress, URL_RULE)).nullish(),
  category: categorySchema.nullish(),
  device: deviceSchema.nullish(),
  campaignId: campaignIdSchema.nullish(),
  value: moneySchema.nullish().meta({ description: 'For a conversion.' }),
});

/** The event in its stored form, or what is wrong with it. */
export function checkEvent(sent: unknown, nowMs: number): StoredEvent | string {
  const { data: event } = sentEventSchema.safeParse(sent);
  if (event === undefined) return findInvalidFields(sentEventSchema, sent).map(describeField).join('; ');
  const { id, at, type, userId, sessionId, url, category, device, campaignId } = event;
  const micros = event.value?.toString();
  if (at < EARLIEST_EVENT_MS || at > nowMs + DAY_MS) return 'at: must be from 1990 to a day ahead';
  if (micros !== undefined && type !== 'conversion') return 'value: only a conversion may have one';
  return {
    type,
    id,
    at,
    userId: userId ?? undefined,
    sessionId: sessionId ?? undefined,
    domain: url?.domain,
    url: url?.url,
    category: category || undefined,
    device: device ?? undefined,
    campaignId: campaignId ?? undefined,
    micros,
  };
}
