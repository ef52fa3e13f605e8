import { InvalidFileError, quote, quoteAll } from './file-errors.js';
import { headingKey } from './layout.js';
import type { SkippedRows } from './row.js';

/** Only the rows that have this value under this heading are read. */
export interface RowCondition {
  readonly heading: string;
  readonly value: string;
}

/** Like a spreadsheet's filter, it ignores letter case. */
export class RowFilter {
  private readonly wanted: string;
  private hasMatched = false;

  constructor(
    private readonly condition: RowCondition,
    private readonly skipped: SkippedRows,
  ) {
    this.wanted = fold(condition.value);
  }

  isHeading(heading: string): boolean {
    return headingKey(heading) === headingKey(this.condition.heading);
  }

  columnIn(headings: readonly string[]): number {
    const alike = headings.filter((heading) => this.isHeading(heading));
    const [only, another] =
      alike.length > 1 ? alike.filter((one) => one.trim() === this.condition.heading) : alike;
    if (only !== undefined && another === undefined) return headings.indexOf(only);
    throw InvalidFileError.at(
      0,
      `${alike.length === 0 ? 'No column is' : 'Several columns are'} headed ${quote(this.condition.heading)}, to choose rows by. The columns are ${quoteAll(headings)}.`,
    );
  }

  keeps(cell: string): boolean {
    const matches = fold(cell) === this.wanted;
    if (matches) this.hasMatched = true;
    else this.skipped.add('unmatched');
    return matches;
  }

  /** At the end of the file. A mistyped value must not pass for an empty list. */
  assertMatched(): void {
    const { heading, value } = this.condition;
    if (!this.hasMatched) throw InvalidFileError.at(0, `No row has ${quote(value)} under ${quote(heading)}.`);
  }
}

/** A workbook's date comes with a time of day, which its cell does not show. */
function fold(text: string): string {
  return text
    .normalize('NFKC')
    .trim()
    .toLowerCase()
    .replace(/ 00:00:00$/, '');
}
