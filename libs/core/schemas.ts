import { z } from 'zod';
import { MONEY_RULE, parseMoney } from './money.js';
import { DOT_SEGMENT_RULE, ID_RULE, isDotSegment, isId } from './text.js';
import { canonicalTimeZone, isDate, parseInstant } from './time.js';

// The API's vocabulary. Each schema validates input and describes it in the OpenAPI file.

/** A zod transform from a reader that answers undefined for input that breaks `rule`. */
export function readWith<Input, Output>(
  read: (input: Input) => Output | undefined,
  rule: string,
): (input: Input, context: z.core.$RefinementCtx) => Output {
  return (input, context) => {
    const output = read(input);
    if (output !== undefined) return output;
    context.issues.push({ code: 'custom', message: rule, input });
    return z.NEVER;
  };
}

/** Text that `isValid` accepts. A safe integer is taken as its digits. */
export function textOrDigits(
  isValid: (text: string) => boolean,
  rule: string,
): z.ZodType<string, string | number> {
  return z
    .union([z.string(), z.int('must be sent as a string: as a number it is not exact')], rule)
    .transform(readWith((value) => (isValid(String(value)) ? String(value) : undefined), rule));
}

/** The id of a user, session, spend or event. A safe integer is taken as its digits. */
export const idSchema = textOrDigits(isId, ID_RULE).meta({ example: 'u1' });

/** An id to store, which routes will then take in their path. */
export const addressableIdSchema = idSchema.refine((id) => !isDotSegment(id), DOT_SEGMENT_RULE);

/** An id to look up, from a path or a query string, where it is always text. */
export const idParamSchema = z.string().refine(isId, ID_RULE);

const SLUG = /^[A-Za-z0-9_-]{1,64}$/;
const SLUG_RULE = 'must be 1 to 64 letters, digits, "_" or "-"';
const SLUG_META = { example: 'spring-sale' };

/** An id that a person chooses, which needs no escaping in a path or a key. */
export const slugSchema = textOrDigits((text) => SLUG.test(text), SLUG_RULE).meta(SLUG_META);

/** The same, from a path or a query string. */
export const slugParamSchema = z.string().regex(SLUG, SLUG_RULE).meta(SLUG_META);

/** Money as sent, read into micros. */
export const moneySchema = z
  .union([z.string(), z.number()], MONEY_RULE)
  .transform(readWith(parseMoney, MONEY_RULE))
  .meta({ example: '12.5' });

/** Money as answered. */
export const moneyTextSchema = z.string().meta({ description: 'A decimal amount.', example: '12.5' });

/** An RFC 3339 time as sent, read into epoch milliseconds. */
export const instantSchema = z
  .string()
  .transform(
    readWith(
      parseInstant,
      'must be an RFC 3339 time such as 2027-03-02T10:00:00Z (in a URL, write + as %2B)',
    ),
  )
  .meta({ format: 'date-time' });

/** An RFC 3339 time as answered. */
export const instantTextSchema = z.string().meta({ format: 'date-time', example: '2027-03-02T10:00:00Z' });

export const dateSchema = z
  .string()
  .refine(isDate, 'must be a date such as 2027-03-31')
  .meta({ format: 'date' });

export const timeZoneSchema = z
  .string()
  .transform(readWith(canonicalTimeZone, 'must be an IANA time zone such as Asia/Tokyo'))
  .meta({ example: 'Asia/Tokyo' });

/** One line of text that a person wrote, such as a name. */
export function labelSchema(maxLength: number): z.ZodString {
  return z
    .string()
    .max(maxLength)
    .refine((text) => text.trim() !== '', 'must not be blank')
    .refine((text) => !/[\p{Cc}\p{Cs}]/u.test(text), 'must be one line of valid text');
}

/** `true` or `false` in a query string. */
export const flagSchema = z.enum(['true', 'false']).transform((text) => text === 'true');

/** Digits in a URL or a setting. Whatever is wrong with them, the error gives the range, once. */
export function wholeNumberSchema<Input = unknown>(
  min: number,
  max: number,
): z.ZodPreprocess<z.ZodNumber, Input> {
  const rule = { error: `must be a whole number from ${min} to ${max}`, abort: true };
  return z.preprocess(
    (text: Input) => (typeof text === 'string' && /^\d+$/.test(text) ? Number(text) : text),
    z.number(rule.error).int(rule).min(min, rule).max(max, rule),
  );
}

/**
 * A list that is measured before its items are checked, so that an oversized one is refused quickly
 * rather than with an error for each item.
 */
export function boundedList<Item extends z.ZodType>(
  item: Item,
  { min, max }: { readonly min: number; readonly max: number },
): z.ZodType<z.output<Item>[], unknown> {
  return z.preprocess(
    (list, context) => {
      if (Array.isArray(list) && list.length > max) {
        context.issues.push({ code: 'custom', message: `must hold at most ${max} items`, input: list });
      }
      return list;
    },
    z.array(item).min(min, `must hold at least ${min}`).meta({ maxItems: max }),
  );
}
