import { z } from 'zod';
import { readJson } from '#core';
import { quote } from '#tabular';
import type { ErasureGate } from '../privacy/index.js';
import type { ImportInput, ImportState } from './import-record.js';

const REDACTED = '[erased]';
/** The width of its column. */
const MAX_ERROR_LENGTH = 1000;
/** An id within a longer text is looked for in runs of up to this many words and signs. A UUID is nine. */
const MAX_ID_PIECES = 15;

type Sample = NonNullable<ImportState['sample']>;

/** What a caller has written into a request, and may have named a user in. */
type Names = Pick<ImportInput, 'fileName' | 'where'>;

/** What an import's record keeps of its file. */
interface ImportTraces {
  readonly input?: Names;
  readonly state: ImportState;
  readonly error: string | null;
}

/**
 * Imports' records outlast their files by months, so they are stored without any id that has a tombstone.
 * An erasure adds its own `userIds`, since a long id is quoted cut short, and then matches no tombstone.
 */
export async function redactRecords<Traces extends ImportTraces>(
  gate: ErasureGate,
  records: readonly Traces[],
  userIds: readonly string[] = [],
): Promise<readonly Traces[]> {
  const users = await gate.erasedAmong('user', possibleIds(records));
  const sessions = await gate.erasedAmong('session', possibleIds(records));
  const ids = [...userIds, ...users.keys(), ...sessions.keys()];
  if (ids.length === 0) return records;
  const redaction = new Redaction(ids);
  return records.map((record) => ({
    ...record,
    ...(record.input && { input: redaction.ofNames(record.input) }),
    state: redaction.ofState(record.state),
    error: record.error && redaction.ofText(record.error).slice(0, MAX_ERROR_LENGTH),
  }));
}

/** Each text in the records that could be somebody's id. A tombstone is a hash, so it can only be compared with whole ids. */
export function* possibleIds(records: readonly ImportTraces[]): Generator<string> {
  for (const { state, error } of records) {
    const { errors, sample = [], columns, mapping } = state;
    yield* sample.flatMap(textsOf);
    const messages = [error ?? '', ...errors.map(({ message }) => message)];
    const quoted = messages.flatMap((message) => message.match(/"(?:[^"\\]|\\.)*"/g) ?? []);
    const cells = [
      ...quoted.flatMap((text) => readJson(text, z.string()) ?? []),
      // DuckDB quotes in this way the values that it stumbles on.
      ...(error?.match(/(?<=')[^']+(?=')/g) ?? []),
      ...(columns ? [...columns.read, ...columns.ignored] : []),
      ...(mapping?.types.map(({ value }) => value) ?? []),
    ];
    for (const cell of new Set(cells)) yield* runsOf(cell);
  }
}

function* runsOf(text: string): Generator<string> {
  yield text;
  const pieces = text.match(/[\p{L}\p{N}]+|[^]/gu) ?? [];
  for (let start = 0; start < pieces.length; start++)
    for (let end = start + 1; end <= Math.min(pieces.length, start + MAX_ID_PIECES); end++)
      yield pieces.slice(start, end).join('');
}

function textsOf(item: string | Readonly<Record<string, unknown>>): string[] {
  return (typeof item === 'string' ? [item] : Object.values(item)).filter(
    (value) => typeof value === 'string',
  );
}

/** Takes the ids of erased users and sessions out of what imports have kept of their files. */
export class Redaction {
  private readonly userIds: ReadonlySet<unknown>;
  private readonly mentions: RegExp;

  constructor(userIds: readonly string[]) {
    this.userIds = new Set(userIds);
    // A message has an id as `quote` wrote it: escaped, and cut short if it is long.
    const spellings = [...new Set(userIds.flatMap((userId) => [userId, quote(userId).slice(1, -1)]))]
      .sort((first, second) => second.length - first.length)
      .map((spelling) => RegExp.escape(spelling));
    // A tab between cells is quoted as `\t`, which ends in a letter.
    this.mentions = new RegExp(
      `(?<=^|[^\\p{L}\\p{N}]|\\\\[tnr])(?:${spellings.join('|')})(?![\\p{L}\\p{N}])`,
      'gu',
    );
  }

  readonly ofText = (text: string): string => text.replace(this.mentions, REDACTED);

  ofNames(input: Names): Names {
    const { fileName, where } = input;
    return {
      ...input,
      ...(fileName && { fileName: this.ofText(fileName) }),
      ...(where && { where: { ...where, value: this.ofText(where.value) } }),
    };
  }

  /** Headings and types too, since a file that is misread has ids in their place. */
  ofState(state: ImportState): ImportState {
    const { errors, sample, columns, mapping } = state;
    return {
      ...state,
      errors: errors.map((error) => ({ ...error, message: this.ofText(error.message) })),
      ...(sample && { sample: this.ofSample(sample) }),
      ...(columns && {
        columns: { read: columns.read.map(this.ofText), ignored: columns.ignored.map(this.ofText) },
      }),
      ...(mapping && {
        mapping: {
          ...mapping,
          types: mapping.types.map((type) => ({ ...type, value: this.ofText(type.value) })),
        },
      }),
    };
  }

  /** Drops what names the ids, and the events without a user that share a session with any of that. */
  private ofSample(sample: Sample): Sample {
    const named = sample.filter((item) => textsOf(item).some((text) => this.userIds.has(text)));
    const sessions = new Set(named.map((item) => (typeof item === 'string' ? undefined : item.sessionId)));
    sessions.delete(undefined);
    return sample.filter(
      (item) =>
        !named.includes(item) &&
        (typeof item === 'string' || item.userId !== undefined || !sessions.has(item.sessionId)),
    );
  }
}
