import { z } from 'zod';
import { DAY_MS, MONEY_RULE, describeField, findInvalidFields, isNoValue, readWith } from '#core';
import { DETAIL_FIELDS, EARLIEST_EVENT_MS, schemasFor } from '../fields/index.js';
import { parseEventValue } from './event-value.js';
import { URL_RULE, parsePageAddress } from './page-address.js';
import type { StoredEvent } from './stored-event.js';

export const sentEventSchema = z.strictObject({
  ...schemasFor('sent'),
  value: z
    .union([z.string(), z.number()], MONEY_RULE)
    .transform(readWith(parseEventValue, MONEY_RULE))
    .nullish()
    .meta({ description: 'What a conversion brought in, or a refund gave back.', example: '12.5' }),
});

type SentDetail = Exclude<keyof z.infer<typeof sentEventSchema>, 'id' | 'at' | 'type' | 'value'>;
const SENT_DETAILS = DETAIL_FIELDS.filter(({ sent }) => sent).map(({ name }) => name as SentDetail);

/** The event in its stored form, or what is wrong with it. */
export function checkEvent(
  sent: unknown,
  nowMs: number,
  pageQueryKeys: readonly string[],
): StoredEvent | string {
  const { data: event } = sentEventSchema.safeParse(sent);
  if (event === undefined) return findInvalidFields(sentEventSchema, sent).map(describeField).join('; ');
  const { id, at, type } = event;
  const [url, value] = [event.url ?? undefined, event.value ?? undefined];
  const page = url === undefined ? undefined : parsePageAddress(url, pageQueryKeys);
  if (url !== undefined && page === undefined) return `url: ${URL_RULE}`;
  if (isNoValue(id)) return `id: "${id}" stands for no value, and would make one event of many`;
  if (at < EARLIEST_EVENT_MS || at > nowMs + DAY_MS) return 'at: must be from 1990 to a day ahead';
  if (type === 'refund' && !value) return 'value: a refund needs one, above 0';
  if (value !== undefined && type !== 'conversion' && type !== 'refund')
    return 'value: only a conversion or a refund may have one';
  const stored: StoredEvent = { type, id, at, domain: page?.domain, micros: value?.toString() };
  for (const name of SENT_DETAILS) stored[name] = event[name] || undefined;
  stored.url = page?.url;
  return stored;
}
