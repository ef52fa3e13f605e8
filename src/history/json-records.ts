import { type LineErrors, type RowFilter, headingKey, quote, readLines } from '#tabular';
import { FIELDS, type Field, type HistoryColumns, type SourceRecord, textOf } from './history-columns.js';

/** Some exports make keys of ids, and have no end of them. */
const MAX_REMEMBERED_PATHS = 1000;
const MAX_DEPTH = 16;
const LONG_NUMBER = /[:,[]\s*\d{16}/;

interface Path {
  readonly fields: readonly Field[];
  /** Whether a field is mapped to something inside it. */
  readonly leadsToField: boolean;
  /** Whether rows are chosen by it. */
  readonly isFiltered: boolean;
}

/** Reads JSON Lines as records. A key's dotted path, such as `properties.url`, serves as its heading. */
export class JsonRecordReader {
  private readonly paths = new Map<string, Path>();

  /** With `isStrict`, a key that is no field is a fault, as it is in a live event. */
  constructor(
    private readonly columns: HistoryColumns,
    private readonly isStrict: boolean,
    private readonly errors: LineErrors,
    private readonly filter: RowFilter | undefined,
  ) {}

  async *read(text: AsyncIterable<string>): AsyncGenerator<SourceRecord[]> {
    for await (const { firstLine, lines } of readLines(text))
      yield lines.flatMap((json, index) =>
        json.trim() === '' ? [] : this.readLine(json, firstLine + index),
      );
    this.filter?.assertMatched();
  }

  private readLine(json: string, line: number): SourceRecord[] {
    const object = parseObject(json);
    if (object === undefined) {
      this.errors.add(
        line,
        'The line is not a JSON object. JSON Lines has one event on each line, with no list around them.',
      );
      return [];
    }
    const fields: SourceRecord['fields'] = {};
    const sources: Partial<Record<Field, string>> = {};
    let fault: string | undefined;
    let filtered = '';
    const visit = (parent: Record<string, unknown>, prefix: string, depth: number): void => {
      for (const key in parent) {
        const [path, value] = [prefix + key, parent[key]];
        const known = this.resolve(path);
        const isBranch = typeof value === 'object' && value !== null && known.fields.length === 0;
        if (isBranch && depth < MAX_DEPTH && (known.leadsToField || !Array.isArray(value))) {
          visit(value as Record<string, unknown>, `${path}.`, depth + 1);
          continue;
        }
        if (!this.columns.headings.has(path)) this.notice(path, known, value, line);
        if (value === null || value === '') continue;
        if (known.isFiltered) filtered = textOf(value);
        for (const field of known.fields) {
          const other = sources[field];
          if (other !== undefined && this.columns.isNamed(field, other)) continue;
          if (other !== undefined && !this.columns.isNamed(field, path) && fields[field] !== value)
            fault = `${field}: both ${quote(other)} and ${quote(path)} could be it, and they differ.`;
          sources[field] = path;
          fields[field] = value;
        }
      }
    };
    visit(object, '', 0);
    return this.filter?.keeps(filtered) === false ? [] : [{ line, fields, fault }];
  }

  private resolve(path: string): Path {
    let known = this.paths.get(path);
    if (known === undefined) {
      const leadsToField = FIELDS.some((field) =>
        headingKey(this.columns.headingOf(field)).startsWith(headingKey(path)),
      );
      known = {
        fields: this.columns.fieldsOf(path),
        leadsToField,
        isFiltered: this.filter?.isHeading(path) ?? false,
      };
      if (this.paths.size < MAX_REMEMBERED_PATHS) this.paths.set(path, known);
    }
    return known;
  }

  private notice(path: string, { fields, isFiltered }: Path, value: unknown, line: number): void {
    if (this.columns.headings.size < MAX_REMEMBERED_PATHS) this.columns.headings.add(path);
    for (const field of fields) this.columns.use(field, path);
    this.columns.seeUnread(path, textOf(value));
    if (this.isStrict && fields.length === 0 && !isFiltered)
      this.errors.add(line, `${quote(path)} is not a known field.`, 'map_fields');
  }
}

/** A whole number that a float may not hold, such as a long id or a time in nanoseconds, is kept as its digits. */
function parseObject(json: string): Record<string, unknown> | undefined {
  try {
    if (!json.trimStart().startsWith('{')) return undefined;
    return (LONG_NUMBER.test(json) ? JSON.parse(json, keepDigits) : JSON.parse(json)) as Record<
      string,
      unknown
    >;
  } catch {
    return undefined;
  }
}

function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  return typeof value === 'number' && /^\d{16,}$/.test(context?.source ?? '') ? context?.source : value;
}
