import { type LineErrors, quote } from './file-errors.js';
import { type Layout, headingKey, isBlank } from './layout.js';

/** So many rows without a short one were written by a program, which would not end in one. */
const MIN_UNIFORM_ROWS = 20;

/** Catches the rows that a CSV parser reads without complaint, and wrongly. */
export class RowCheck {
  repeatedHeaders = 0;
  /** The first row that ends in empty cells past the header's, until a narrower row shows that to be no habit of the file. */
  private padded: { readonly line: number; readonly cells: readonly string[] } | undefined;
  private sawUnpadded = false;
  private rows = 0;
  private firstShort: { readonly line: number; readonly row: number } | undefined;
  private readonly headings: ReadonlySet<string>;

  constructor(
    private readonly layout: Layout,
    private readonly endsRowsInCrlf: boolean,
    private readonly errors: LineErrors,
  ) {
    this.headings = new Set(layout.header.map(headingKey).filter(Boolean));
  }

  /** False for a row to leave out: a repeat of the header, as in files pasted together, or a fault, which is noted. */
  accepts(line: number, cells: readonly string[], hasLineBreaks: boolean): boolean {
    const { header } = this.layout;
    if (this.isHeader(cells)) {
      this.repeatedHeaders++;
      if (!header.every((heading, index) => headingKey(heading) === headingKey(cells[index] ?? '')))
        this.errors.add(
          line,
          'This is another header, with its columns in other places. Import the two tables one by one.',
        );
      return false;
    }
    if (hasLineBreaks && cells.some((cell, column) => this.hasSwallowedRows(cell, column))) {
      this.errors.add(
        line,
        'A double quote opens here and is not closed on this line, so the next rows would be read as part of one cell.',
      );
      return false;
    }
    // A sheet's cells cannot slip into the wrong column.
    if (header.length === 0 || this.layout.delimiter === '') return true;
    if (cells.length > header.length && !cells.slice(header.length).every(isBlank))
      return this.rejectWide(line, cells);
    if (header.length === 1) return true;
    this.rows++;
    if (cells.length < header.length) this.firstShort ??= { line, row: this.rows };

    // Where only some rows run on, a stray delimiter has pushed an empty last cell out.
    if (cells.length > header.length) this.padded ??= { line, cells };
    else this.sawUnpadded = true;
    if (this.padded !== undefined && this.sawUnpadded) {
      this.rejectWide(this.padded.line, this.padded.cells);
      this.padded = undefined;
    }
    return true;
  }

  /** For a file that ends without a line break. */
  checkOpenEnd(): void {
    if (this.firstShort?.row !== this.rows || this.rows <= MIN_UNIFORM_ROWS) return;
    this.errors.add(
      this.firstShort.line,
      'The file seems to be cut off: its last row has fewer cells than all the others. If it is whole, end it with a line break.',
    );
  }

  private isHeader(cells: readonly string[]): boolean {
    const isHeading = (cell: string = ''): boolean => this.headings.has(headingKey(cell));
    // The first test is only for speed.
    return this.headings.size > 1 && isHeading(cells[0] || cells[1]) && cells.filter(isHeading).length > 1;
  }

  /** Whether a stray quote has made one cell of several rows, as opposed to an address or a note of several lines. */
  private hasSwallowedRows(cell: string, column: number): boolean {
    const { header, delimiter } = this.layout;
    // Excel ends rows in CRLF, and the lines within a cell in LF.
    if (this.endsRowsInCrlf && !cell.includes('\r')) return false;
    const [, ...widths] = cell.split('\n').map((text) => text.split(delimiter).length);
    if ((widths.pop() ?? 0) <= column) return false;
    // The parser leaves the opening quote on a cell whose closing one is out of place.
    if (cell.startsWith('"')) return true;
    return header.length > 1 && widths.length > 0 && widths.every((width) => width === header.length);
  }

  private rejectWide(line: number, cells: readonly string[]): false {
    const { delimiter } = this.layout;
    this.errors.add(
      line,
      `${quote(cells.join(delimiter))} has more cells than the header. Put a value that holds ${quote(delimiter)} in double quotes, and check that no spreadsheet has turned an id into a number.`,
    );
    return false;
  }
}
