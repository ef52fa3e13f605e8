import type { z } from 'zod';

const TYPES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object',
};
const UNITS: Record<string, string> = { string: 'character', array: 'item' };

function describeBound(origin: string, relation: string, bound: number | bigint): string {
  const [unit, figure] = [UNITS[origin], bound.toLocaleString('en-US')];
  if (unit === undefined) return `must be ${relation} ${figure}`;
  return `must have ${relation} ${figure} ${unit}${bound === 1 ? '' : 's'}`;
}

/** For the checks that a schema gives no words of its own: a phrase that reads on from the field's name. */
export function describeIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'too_big')
    return describeBound(issue.origin, issue.inclusive === false ? 'below' : 'at most', issue.maximum);
  if (issue.code === 'too_small')
    return describeBound(issue.origin, issue.inclusive === false ? 'above' : 'at least', issue.minimum);
  if (issue.code === 'invalid_type' && Number.isNaN(issue.input))
    return 'must be a number that can be read exactly';
  if (issue.code === 'invalid_type')
    return `must be ${TYPES[issue.expected] ?? `of the type ${issue.expected}`}`;
  if (issue.code === 'invalid_value')
    return `must be one of ${issue.values.map((value) => JSON.stringify(value)).join(', ')}`;
  return undefined;
}
