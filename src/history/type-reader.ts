import { type LineErrors, quote } from '#tabular';
import { SENT_TYPES } from '../events/index.js';

export type SentType = (typeof SENT_TYPES)[number];
export type RowType = SentType | 'skip';

/** Pairs of a value in the file, as its `typeKey`, and what it stands for. */
export type TypeMap = readonly (readonly [value: string, type: RowType])[];

export interface FoundType {
  readonly value: string;
  readonly type: RowType | null;
  rows: number;
}

/** More than any file has types, and few enough to show. */
const MAX_FOUND = 100;
const MAX_VALUE_LENGTH = 200;

export function typeKey(value: string): string {
  return value.normalize('NFKC').trim().toLowerCase();
}

/** Reads the type of each row, and counts the values that it meets. */
export class TypeReader {
  private readonly types: ReadonlyMap<string, RowType>;
  private readonly seen = new Map<string, FoundType>();

  constructor(
    map: TypeMap | undefined,
    private readonly errors: LineErrors,
  ) {
    this.types = new Map([...SENT_TYPES.map((type) => [type, type] as const), ...(map ?? [])]);
  }

  /** The commonest first. */
  get found(): FoundType[] {
    return [...this.seen.values()].sort((first, second) => second.rows - first.rows);
  }

  /** Null for a value that has no type, which is reported once, however many rows have it. */
  read(value: string, line: number): RowType | null {
    const key = typeKey(value);
    let found = this.seen.get(key);
    if (found === undefined) {
      found = { value: value.trim().slice(0, MAX_VALUE_LENGTH), type: this.types.get(key) ?? null, rows: 0 };
      if (this.seen.size < MAX_FOUND) this.seen.set(key, found);
      if (found.type === null)
        this.errors.add(
          line,
          `type: ${key === '' ? 'is empty, and must be' : `${quote(value)} is not`} one of ${SENT_TYPES.join(', ')}.`,
          'map_types',
        );
    }
    found.rows++;
    return found.type;
  }
}
