import type { z } from 'zod';
import { describeIssue } from './issue-words.js';
import { type InvalidField, invalidFields } from './problem.js';

const MAX_REPORTED_FIELDS = 20;
const MAX_ECHOED_LENGTH = 200;

/** Parses, or throws 400 `invalid_request` with each path under `pathPrefix`. */
export function validate<Output>(schema: z.ZodType<Output>, value: unknown, pathPrefix: string = ''): Output {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw invalidFields(findInvalidFields(schema, value, pathPrefix));
}

/** What is wrong with a value, in the words that the API answers with. */
export function findInvalidFields(
  schema: z.ZodType,
  value: unknown,
  pathPrefix: string = '',
): InvalidField[] {
  const issues = schema.safeParse(value, { reportInput: true, error: describeIssue }).error?.issues ?? [];
  const pathOf = (segments: readonly PropertyKey[]): string =>
    [pathPrefix, ...segments.map(String)].filter(Boolean).join('.').slice(0, MAX_ECHOED_LENGTH);
  return issues
    .slice(0, MAX_REPORTED_FIELDS)
    .flatMap((issue) =>
      issue.code === 'unrecognized_keys'
        ? issue.keys
            .slice(0, MAX_REPORTED_FIELDS)
            .map((key) => ({ path: pathOf([...issue.path, key]), message: 'is not a known field' }))
        : [{ path: pathOf(issue.path), message: messageOf(issue, pathOf(issue.path)) }],
    )
    .slice(0, MAX_REPORTED_FIELDS);
}

function messageOf(issue: z.core.$ZodIssue, path: string): string {
  if (issue.code !== 'custom' && issue.input === undefined)
    return path === '' ? 'a JSON body is required' : 'is required';
  // The JSON reader turns a number that it would have to round into NaN. Where only a number will do, a string is no remedy.
  const needsNumber = issue.code === 'invalid_type' && issue.expected === 'number';
  if (Number.isNaN(issue.input) && !needsNumber)
    return 'is a number that cannot be read exactly: send it as a string';
  return issue.message;
}

/** Undefined unless the text is JSON of the schema's shape. */
export function readJson<Output>(text: string, schema: z.ZodType<Output>): Output | undefined {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
