import { z } from 'zod';
import { flagSchema, readWith, timeZoneSchema } from '#core';
import { type RowCondition, headingKey } from '#tabular';
import { UPLOAD_OPTIONS } from '../imports/index.js';
import { SENT_TYPES } from '../events/index.js';
import type { DecimalMark } from './amount-reader.js';
import { type ColumnMap, FIELDS, type Field } from './history-columns.js';
import { findPatternFault } from './time-pattern.js';
import type { DateOrder } from './time-reader.js';
import { type RowType, type SentType, type TypeMap, typeKey } from './type-reader.js';

/** How to read a file. The import's job stores them. */
export interface HistoryOptions {
  readonly timeZone: string;
  readonly header?: boolean;
  readonly where?: RowCondition | undefined;
  readonly dateOrder?: DateOrder | undefined;
  readonly decimal?: DecimalMark | undefined;
  readonly timeFormat?: string | undefined;
  readonly map?: ColumnMap | undefined;
  readonly mapType?: TypeMap | undefined;
  readonly type?: SentType | undefined;
  readonly overlap?: 'skip' | 'keep' | undefined;
}

const MAX_PAIRS = 100;
const ROW_TYPES: readonly RowType[] = [...SENT_TYPES, 'skip'];

/** A repeated parameter whose values are pairs, of which no two may give one key different values. */
function pairsSchema<Key extends string, Value extends string>(
  read: (text: string) => [Key, Value] | undefined,
  rule: string,
): z.ZodType<[Key, Value][]> {
  return z.preprocess(
    (given) => (typeof given === 'string' ? [given] : given),
    z
      .array(z.string().max(200, { abort: true }).transform(readWith(read, rule)))
      .max(MAX_PAIRS)
      .superRefine((pairs, context) => {
        const last = new Map(pairs);
        const twice = pairs.find(([key, value]) => last.get(key) !== value);
        if (twice) context.addIssue(`maps ${JSON.stringify(twice[0])} twice`);
      }),
  );
}

/** A heading may have colons of its own. */
function readColumnPair(text: string): [Field, string] | undefined {
  const [, name = '', heading = ''] = /^([^:]*):(.*)$/s.exec(text) ?? [];
  const field = FIELDS.find((known) => headingKey(known) === headingKey(name));
  return field && [field, heading.trim()];
}

function readTypePair(text: string): [string, RowType] | undefined {
  const [, value = '', name = ''] = /^(.*):([^:]*)$/s.exec(text) ?? [];
  const type = ROW_TYPES.find((known) => known === typeKey(name));
  return type && [typeKey(value), type];
}

export const historyQuerySchema = z
  .strictObject({
    ...UPLOAD_OPTIONS,
    header: flagSchema
      .prefault('true')
      .meta({ description: 'With `false`, the headings of a table are `1`, `2` and so on.' }),
    timeZone: timeZoneSchema.optional().meta({ description: 'The zone of times that have no offset.' }),
    dateOrder: z
      .enum(['dmy', 'mdy'])
      .optional()
      .meta({ description: 'How to read dates such as 01/02/2027.' }),
    decimal: z
      .enum(['point', 'comma'])
      .optional()
      .meta({ description: 'How to read amounts such as 1,234.' }),
    timeFormat: z
      .string()
      .max(100)
      .superRefine((pattern, context) => {
        const fault = findPatternFault(pattern);
        if (fault !== undefined) context.addIssue(fault);
      })
      .optional()
      .meta({
        description:
          'A strptime pattern, such as `%d.%m.%Y %H:%M`, for times in any other spelling. In a URL, write % as %25.',
      }),
    map: pairsSchema(readColumnPair, `must be FIELD:HEADING, where FIELD is one of ${FIELDS.join(', ')}`)
      .optional()
      .meta({
        description:
          'FIELD:HEADING, such as `at:event_time`, reads a field from that column, or dotted path in JSON Lines. `value:` says that there is none.',
      }),
    mapType: pairsSchema(readTypePair, `must be VALUE:TYPE, where TYPE is one of ${ROW_TYPES.join(', ')}`)
      .optional()
      .meta({
        description:
          'VALUE:TYPE, such as `purchase:conversion`, reads that value as a type, or with `skip` passes over its rows.',
      }),
    type: z.enum(SENT_TYPES).optional().meta({ description: 'The type of every row.' }),
    overlap: z.enum(['skip', 'keep']).optional().meta({
      description:
        'For a file without ids: rows equal to imported ones count once (`skip`), or are all new (`keep`).',
    }),
  })
  .superRefine(({ map, mapType, type }, context) => {
    const refuse = (path: string, message: string): void =>
      context.addIssue({ code: 'custom', path: [path], message });
    const headings = new Map(map);
    if (headings.get('at') === '') refuse('map', 'cannot leave out at: every event has a time');
    if (type === undefined && headings.get('type') === '')
      refuse('map', 'can leave out type only with type=');
    if (type !== undefined && (mapType !== undefined || headings.get('type')))
      refuse('type', 'cannot go with mapType or map=type:HEADING');
  });

export type HistoryQuery = z.infer<typeof historyQuerySchema>;
