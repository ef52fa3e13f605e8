import { z } from 'zod';
import { instantSchema, readJson, readWith, timeKeySchema, wholeNumberSchema } from '#core';

export interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
}

export function pageSchema<Item extends z.ZodType>(item: Item): z.ZodType<Page<z.output<Item>>> {
  return z.object({ items: z.array(item), nextCursor: z.string().nullable().meta({ example: null }) });
}

/** The `limit` and `cursor` of a list. A cursor is the `position` of the last item seen. */
export function pageQuery<Position>(position: z.ZodType<Position>): {
  limit: z.ZodType<number>;
  cursor: z.ZodOptional<z.ZodType<Position>>;
} {
  const decode = (cursor: string): Position | undefined =>
    readJson(Buffer.from(cursor, 'base64url').toString(), position);
  return {
    limit: wholeNumberSchema(1, 500).prefault(50),
    cursor: z
      .string()
      .transform(readWith(decode, 'must be the nextCursor of an earlier page of this list'))
      .optional()
      .meta({ description: 'The `nextCursor` of the page before.' }),
  };
}

/** Makes a page from up to `limit + 1` rows: the extra one only shows that there is more. */
export function toPage<Row, Item>(
  rows: readonly Row[],
  limit: number,
  positionOf: (row: Row) => unknown,
  present: (row: Row) => Item,
): Page<Item> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return {
    items: rows.slice(0, limit).map(present),
    nextCursor:
      last === undefined ? null : Buffer.from(JSON.stringify(positionOf(last))).toString('base64url'),
  };
}

const periodSchema = z.strictObject({
  from: instantSchema.optional().meta({ description: 'The earliest time, included.' }),
  to: instantSchema.optional().meta({ description: 'The end, left out.' }),
});

/** The query of a list that goes back in time. */
export function timelineQuery<Position, Filters extends z.ZodRawShape>(
  position: z.ZodType<Position>,
  filters: Filters,
): z.ZodType<
  z.infer<typeof periodSchema> &
    z.infer<z.ZodObject<Filters>> & { limit: number; cursor?: Position | undefined }
> {
  return periodSchema
    .extend({ ...(filters as object), ...pageQuery(position) })
    .refine(({ from = -Infinity, to = Infinity }) => from <= to, {
      path: ['to'],
      error: 'must not be before from',
    }) as never;
}

/** For a list in DynamoDB. */
export const timelineQuerySchema = timelineQuery(timeKeySchema, {});
export type TimelineQuery = z.infer<typeof timelineQuerySchema>;
