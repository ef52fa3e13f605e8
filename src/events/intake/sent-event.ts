import { z } from 'zod';
import {
  DAY_MS,
  MONEY_RULE,
  addressableIdSchema,
  describeField,
  findInvalidFields,
  idSchema,
  instantSchema,
  isNoValue,
  readWith,
} from '#core';
import { campaignIdSchema } from '../../campaign/index.js';
import { parseEventValue } from './event-value.js';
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
  id: idSchema.meta({
    description: 'It counts once within its type, campaign and UTC day, and within an hour across midnight.',
    example: 'e1',
  }),
  at: instantSchema,
  type: z.enum(SENT_TYPES, `must be one of ${SENT_TYPES.join(', ')}`),
  userId: addressableIdSchema.nullish(),
  sessionId: idSchema.nullish(),
  url: z.string().nullish(),
  category: categorySchema.nullish(),
  device: deviceSchema.nullish(),
  campaignId: campaignIdSchema.nullish(),
  value: z
    .union([z.string(), z.number()], MONEY_RULE)
    .transform(readWith(parseEventValue, MONEY_RULE))
    .nullish()
    .meta({ description: 'What a conversion brought in, or a refund gave back.', example: '12.5' }),
});

/** The event in its stored form, or what is wrong with it. */
export function checkEvent(
  sent: unknown,
  nowMs: number,
  pageQueryKeys: readonly string[],
): StoredEvent | string {
  const { data: event } = sentEventSchema.safeParse(sent);
  if (event === undefined) return findInvalidFields(sentEventSchema, sent).map(describeField).join('; ');
  const { id, at, type, userId, sessionId, category, device, campaignId } = event;
  const [url, value] = [event.url ?? undefined, event.value ?? undefined];
  const page = url === undefined ? undefined : parsePageAddress(url, pageQueryKeys);
  if (url !== undefined && page === undefined) return `url: ${URL_RULE}`;
  if (isNoValue(id)) return `id: "${id}" stands for no value, and would make one event of many`;
  if (at < EARLIEST_EVENT_MS || at > nowMs + DAY_MS) return 'at: must be from 1990 to a day ahead';
  if (type === 'refund' && !value) return 'value: a refund needs one, above 0';
  if (value !== undefined && type !== 'conversion' && type !== 'refund')
    return 'value: only a conversion or a refund may have one';
  return {
    type,
    id,
    at,
    userId: unlessPlaceholder(userId),
    sessionId: unlessPlaceholder(sessionId),
    domain: page?.domain,
    url: page?.url,
    category: category || undefined,
    device: device ?? undefined,
    campaignId: campaignId ?? undefined,
    micros: value?.toString(),
  };
}

/** A script that has no user writes `undefined`. The event is real all the same. */
function unlessPlaceholder(id: string | null | undefined): string | undefined {
  return id && !isNoValue(id) ? id : undefined;
}
