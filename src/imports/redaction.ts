import { quote } from '#tabular';
import type { ImportState } from './import-record.js';

const REDACTED = '[erased]';

/** Takes users' ids out of what imports have kept of their files. */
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

  /** Headings and types too, since a file that is misread has ids in their place. */
  ofState(state: ImportState): ImportState {
    const { errors, sample, columns, mapping } = state;
    return {
      ...state,
      errors: errors.map((error) => ({ ...error, message: this.ofText(error.message) })),
      ...(sample && {
        sample: sample.filter(
          (item) =>
            !(typeof item === 'string' ? [item] : Object.values(item)).some((value) =>
              this.userIds.has(value),
            ),
        ),
      }),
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
}
