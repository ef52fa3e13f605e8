import { type HeaderRule, InvalidFileError, headingKey, quote } from '#tabular';
import { sentEventSchema } from '../intake/sent-event.js';

/** `domain` completes a `url` that is a path, and `currency` is only checked to be one throughout. */
const FIELDS = [...Object.keys(sentEventSchema.shape), 'domain', 'currency'];

/** Headings that were surely meant for a field. Passing over them, as over any other, would import zeros. */
const NEAR_MISSES: Readonly<Record<string, RegExp>> = {
  id: /^eventid$/,
  userId: /^(user|uid|(customer|member|visitor)id)$/,
  sessionId: /^(session|visitid)$/,
  url: /^(page|path|page(url|path))$/,
  device: /^devicetype$/,
  campaignId: /^campaign$/,
  value: /^(conversion|event|order|purchase|sales|total)?(amount|revenue|value)([([].*)?$/,
};

export const HEADER_RULE: HeaderRule = {
  matches: (cells) => ['at', 'type'].every((field) => cells.some((cell) => headingKey(cell) === field)),
  wanted: `the columns "at" and "type" (the headings that are read are ${FIELDS.join(', ')})`,
};

/** The fields that the file has, each with its column. */
export function findColumns(header: readonly string[]): (readonly [field: string, column: number])[] {
  const keys = header.map(headingKey);
  return FIELDS.flatMap((field) => {
    const column = keys.indexOf(headingKey(field));
    if (keys.lastIndexOf(headingKey(field)) !== column)
      throw InvalidFileError.at(0, `Two columns are headed ${quote(field)}. Rename one.`);
    if (column >= 0) return [[field, column] as const];
    const nearMiss = header.find((heading) => NEAR_MISSES[field]?.test(headingKey(heading)));
    if (nearMiss === undefined) return [];
    throw InvalidFileError.at(
      0,
      `The column ${quote(nearMiss)} would not be read. Head it ${quote(field)}, or something else if it is not that.`,
    );
  });
}
