import type { PreparedRequest } from './request.js';

const DECIMAL = /^\d+\.\d+$/;
const INSTANT = /^\d{4}-\d\d-\d\dT/;
const LOCAL_TIME = /^\d{4}-\d\d-\d\d(T[\d:.]+)?$/;
const OFFSET = /(Z|[+-][\d:]+)$/;
const DAY_MS = 86_400_000;

/** Whether the resource, as just read, is what the edit or the archiving would make of it. */
export function isApplied(
  { method, body }: Pick<PreparedRequest, 'method' | 'body'>,
  resource: Readonly<Record<string, unknown>>,
): boolean {
  if (method === 'DELETE') return resource.state === 'archived';
  if (typeof body !== 'string') return false;
  return Object.entries(JSON.parse(body) as object).every(([field, sent]) =>
    isLocalBound(field, sent) ? isSameBound(field, sent, resource[field]) : isSame(sent, resource[field]),
  );
}

function isLocalBound(field: string, sent: unknown): sent is string {
  return (field === 'beginAt' || field === 'endAt') && typeof sent === 'string' && LOCAL_TIME.test(sent);
}

/** A bound is answered in its campaign's zone, so the two clock times can be compared. A date as the end includes that day. */
function isSameBound(field: string, sent: string, read: unknown): boolean {
  const sentMs = sent.includes('T')
    ? Date.parse(`${sent}Z`)
    : Date.parse(sent) + (field === 'endAt' ? DAY_MS : 0);
  return typeof read === 'string' && Date.parse(read.replace(OFFSET, 'Z')) === sentMs;
}

function isSame(sent: unknown, read: unknown): boolean {
  if (!isObject(sent) || !isObject(read)) return normalise(sent) === normalise(read);
  return Object.keys({ ...sent, ...read }).every((key) => isSame(sent[key], read[key]));
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null;
}

/** The service answers money without trailing zeros, times with an offset of its own, and a list that was left out as empty. */
function normalise(value: unknown): unknown {
  if (Array.isArray(value) && value.length === 0) return undefined;
  if (typeof value !== 'string' && typeof value !== 'number') return value ?? undefined;
  const text = String(value);
  if (DECIMAL.test(text)) return text.replace(/\.?0+$/, '');
  return (INSTANT.test(text) && Date.parse(text)) || text;
}
