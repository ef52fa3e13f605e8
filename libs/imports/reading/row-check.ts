import { type LineErrors, quote } from './file-errors.js';
import { type Layout, isBlank } from './layout.js';

/** Catches the rows that a CSV parser reads without complaint, and wrongly. */
export class RowCheck {
  /** The first row that ends in empty cells past the header's, until a narrower row shows that to be no habit of the file. */
  private padded: { readonly line: number; readonly cells: readonly string[] } | undefined;
  private sawUnpadded = false;

  constructor(
    private readonly layout: Layout,
    private readonly errors: LineErrors,
  ) {}

  /** False for a row to leave out: a repeat of the header, as in files pasted together, or a fault, which is noted. */
  accepts(line: number, cells: readonly string[], hasLineBreaks: boolean): boolean {
    const { header } = this.layout;
    if (header.length > 1 && header.every((heading, index) => cells[index]?.trim() === heading.trim()))
      return false;
    if (hasLineBreaks && cells.some((cell) => this.hasSwallowedRows(cell))) {
      this.errors.add(
        line,
        'A double quote opens here and is not closed on this line, so the next rows would be read as part of one cell.',
      );
      return false;
    }
    if (header.length === 0) return true;
    if (cells.length > header.length && !cells.slice(header.length).every(isBlank))
      return this.rejectWide(line, cells);
    if (header.length === 1) return true;

    // Where only some rows run on, a stray delimiter has pushed an empty last cell out.
    if (cells.length > header.length) this.padded ??= { line, cells };
    else this.sawUnpadded = true;
    if (this.padded !== undefined && this.sawUnpadded) {
      this.rejectWide(this.padded.line, this.padded.cells);
      this.padded = undefined;
    }
    return true;
  }

  /** The parser leaves the opening quote on a cell whose closing one is out of place. */
  private hasSwallowedRows(cell: string): boolean {
    const { header, delimiter } = this.layout;
    const [, ...lines] = cell.split('\n');
    const whole = lines.slice(0, -1);
    const looksLikeRow = (text: string): boolean => text.split(delimiter).length === header.length;
    return (
      lines.length > 0 &&
      (cell.startsWith('"')
        ? lines.some((text) => text.includes(delimiter))
        : header.length > 1 && whole.length > 0 && whole.every(looksLikeRow))
    );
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
