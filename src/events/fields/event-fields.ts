import { z } from 'zod';
import { addressableIdSchema, idSchema, instantSchema, isNoValue, slugSchema } from '#core';
import { parsePageAddress } from '../intake/page-address.js';

export const SENT_TYPES = ['view', 'impression', 'click', 'conversion', 'refund'] as const;
export const EARLIEST_EVENT_MS = Date.UTC(1990, 0);

export interface EventField {
  /** Its name in an event file. Files that were written before the field was added read as null. */
  readonly column: string;
  /** Without one, it is text. */
  readonly columnType?: 'BIGINT';
  /**
   * - `key`: every event has it.
   * - `detail`: whom and what the event is about. Users see it in their activity and their export.
   * - `dimension`: a detail that says where the event happened. The spend that pays for an event inherits it.
   * - `bookkeeping`: Endcap's own, and shown to nobody.
   */
  readonly role: 'key' | 'detail' | 'dimension' | 'bookkeeping';
  /** Checks it in a queue message. */
  readonly queued?: z.ZodType;
  /** Checks it in `POST /v1/events` and in a history file. An empty value is stored as none. */
  readonly sent?: z.ZodType;
  /** Checks one value of a panel's filter. With it, panels can filter and group by the field on every engine. */
  readonly filter?: z.ZodType<string>;
  /** What is stored for an event that has no value. */
  readonly fallback?: string;
}

const text = z.string().refine((value) => value.isWellFormed());
const optionalText = text.optional();

const shortText = z
  .string()
  .max(256)
  .refine((value) => !/\p{Cs}|\0/u.test(value), 'must be valid text');

const device = z
  .enum(
    ['desktop', 'smart', 'mobile', 'tablet', 'unknown'],
    'must be desktop, smart, mobile, tablet or unknown',
  )
  .transform((name) => (name === 'mobile' ? 'smart' : name));

const path = z
  .string()
  .max(4096)
  .refine((value) => {
    const address = parsePageAddress(value, []);
    return address !== undefined && address.domain === undefined;
  }, 'must be a path such as /a.html: the domain is a filter of its own');

/** A script that has no user or session writes `undefined`. The event is real all the same. */
function withoutPlaceholder(id: string): string | undefined {
  return isNoValue(id) ? undefined : id;
}

interface Dimension<Value extends z.ZodType<string>> extends EventField {
  readonly role: 'dimension';
  readonly queued: typeof optionalText;
  readonly sent: z.ZodOptional<z.ZodNullable<Value>>;
  readonly filter: Value;
}

/** A text that callers may send with an event, and filter panels by. */
function dimension<Value extends z.ZodType<string>>(column: string, value: Value): Dimension<Value> {
  return { column, role: 'dimension', queued: optionalText, sent: value.nullish(), filter: value };
}

/**
 * Every field of an event, under its name in the API and in queue messages, and in the order of a file's columns.
 * The schemas, the files' columns, filters, activity, exports and the ledger's dimensions all follow from this table.
 */
export const EVENT_FIELDS = {
  id: {
    column: 'id',
    role: 'key',
    queued: text,
    sent: idSchema.meta({
      description:
        'It counts once within its type, campaign and UTC day, and within an hour across midnight. An order counts once for each user whatever its campaign, and its refunds once for each value.',
      example: 'e1',
    }),
  },
  at: {
    column: 'at_ms',
    columnType: 'BIGINT',
    role: 'key',
    queued: z.int().min(EARLIEST_EVENT_MS).max(Date.UTC(9999, 0)),
    sent: instantSchema,
  },
  type: {
    column: 'type',
    role: 'key',
    queued: z.enum([...SENT_TYPES, 'invalid_click', 'spend', 'claim', 'redemption', 'redemption_reversed']),
    sent: z.enum(SENT_TYPES, `must be one of ${SENT_TYPES.join(', ')}`),
  },
  userId: {
    column: 'user_id',
    role: 'detail',
    queued: optionalText,
    sent: addressableIdSchema.transform(withoutPlaceholder).nullish(),
  },
  sessionId: {
    column: 'session_id',
    role: 'detail',
    queued: optionalText,
    sent: idSchema.transform(withoutPlaceholder).nullish(),
  },
  /** Callers send it as part of `url`. */
  domain: { column: 'domain', role: 'dimension', queued: optionalText, filter: shortText },
  /** It is sent as a path or a full URL, and stored as the page alone. */
  url: { ...dimension('url', z.string()), filter: path },
  category: dimension('category', shortText),
  device: { ...dimension('device', device), fallback: 'unknown' },
  campaignId: { ...dimension('campaign_id', slugSchema), role: 'detail' },
  /** The value of a conversion or a refund, or a spend's amount, which is negative where the ledger gives money back. */
  micros: {
    column: 'micros',
    columnType: 'BIGINT',
    role: 'detail',
    queued: z
      .string()
      .regex(/^-?\d{1,18}$/)
      .optional(),
  },
  /** For a spend: the journal that accepted it and its sequence there, which tell a redelivery from a second charge. */
  charge: { column: 'charge', role: 'bookkeeping', queued: optionalText },
  /** For a spend: the day whose cap it counted against. The ledger's own corrections have none. */
  budgetDay: { column: 'budget_day', role: 'bookkeeping', queued: optionalText },
  /** For a spend: when it was accepted, which may be after it happened. */
  acceptedAt: {
    column: 'accepted_ms',
    columnType: 'BIGINT',
    role: 'bookkeeping',
    queued: z.int().optional(),
  },
  /** The history import that added the event. */
  importId: { column: 'import_id', role: 'bookkeeping' },
  /** 1 if an erasure has taken the user and the session out of the event. */
  erased: { column: 'erased', columnType: 'BIGINT', role: 'bookkeeping' },
  /** For a spend: the advertiser whose budget it was also charged to. */
  advertiserId: { column: 'advertiser_id', role: 'bookkeeping', queued: optionalText },
} as const satisfies Record<string, EventField>;

type Fields = typeof EVENT_FIELDS;
type FieldName = keyof Fields;

/** The names of the fields whose descriptions match `Trait`. */
export type FieldNamesWith<Trait> = {
  [Name in FieldName]: Fields[Name] extends Trait ? Name : never;
}[FieldName];

export type NamedField = EventField & { readonly name: FieldName };

export const FIELD_LIST: readonly NamedField[] = Object.entries(EVENT_FIELDS).map(([name, field]) => ({
  ...field,
  name: name as FieldName,
}));

const FIELDS_IN_FIRST_TABLE = 17;

/**
 * Fields are only ever added. Each raises the format version of the messages and jobs that can name it, so that an
 * older worker leaves those to a newer one.
 */
export const ADDED_FIELDS = FIELD_LIST.length - FIELDS_IN_FIRST_TABLE;

export function fieldsWithRole(...roles: readonly EventField['role'][]): NamedField[] {
  return FIELD_LIST.filter(({ role }) => roles.includes(role));
}

type Use = 'queued' | 'sent' | 'filter';
export type SchemasFor<For extends Use> = {
  [Name in FieldNamesWith<Record<For, unknown>>]: Fields[Name] extends Record<For, infer Schema>
    ? Schema
    : never;
};

/** The schema of each field that has one for this use, as the shape of an object. */
export function schemasFor<For extends Use>(use: For): SchemasFor<For> {
  const schemas = FIELD_LIST.flatMap((field) => (field[use] ? [[field.name, field[use]]] : []));
  return Object.fromEntries(schemas) as SchemasFor<For>;
}
