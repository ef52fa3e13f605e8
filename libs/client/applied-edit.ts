import type { PreparedRequest } from './request.js';

const DECIMAL = /^\d+\.\d+$/;
const INSTANT = /^\d{4}-\d\d-\d\dT/;

/** Whether the resource, as just read, is what the edit or the archiving would make of it. */
export function isApplied(
  { method, body }: Pick<PreparedRequest, 'method' | 'body'>,
  resource: Readonly<Record<string, unknown>>,
): boolean {
  if (method === 'DELETE') return resource.state === 'archived';
  if (typeof body !== 'string') return false;
  return Object.entries(JSON.parse(body) as object).every(([field, sent]) => isSame(sent, resource[field]));
}

function isSame(sent: unknown, read: unknown): boolean {
  if (!isObject(sent) || !isObject(read)) return respell(sent) === respell(read);
  return Object.keys({ ...sent, ...read }).every((key) => isSame(sent[key], read[key]));
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null;
}

/** The service answers money without trailing zeros, times in UTC, and a list that was left out as empty. */
function respell(value: unknown): unknown {
  if (Array.isArray(value) && value.length === 0) return undefined;
  if (typeof value !== 'string' && typeof value !== 'number') return value ?? undefined;
  const text = String(value);
  if (DECIMAL.test(text)) return text.replace(/\.?0+$/, '');
  return (INSTANT.test(text) && Date.parse(text)) || text;
}
