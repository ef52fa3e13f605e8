import { InvalidFileError } from '../file-errors.js';
import type { CellKind, TableRow } from '../row.js';
import { MAX_LINE_LENGTH } from '../text.js';
import { type Attributes, MAX_WORKBOOK_BYTES, unreadable, workbookTooLarge } from './archive.js';
import { columnOf } from './cell-ranges.js';
import { type SharedStrings, TextGatherer } from './cell-strings.js';
import { type NumberFormats, localTime } from './number-formats.js';

const MAX_COLUMNS = 1000;
/** Stands in a formula's cell that no spreadsheet has calculated, as in a workbook written by a script. */
const UNCALCULATED = '#UNCALCULATED!';

export interface StoredRow extends TableRow {
  readonly cells: string[];
  readonly kinds: (CellKind | undefined)[];
  readonly isHidden: boolean;
  mergedFrom?: (number | undefined)[];
}

/** Turns a sheet's XML into its filled rows. */
export class RowGatherer extends TextGatherer {
  private rows: StoredRow[] = [];
  private line = 0;
  private isHidden = false;
  private cells: string[] = [];
  private kinds: (CellKind | undefined)[] = [];
  private column = -1;
  private cell: Attributes = {};
  private hasFormula = false;
  private rowLength = 0;
  /** Counts a shared string at each use, and the empty cells that a sheet leaves out. */
  private sheetLength = 0;

  constructor(
    private readonly strings: SharedStrings,
    private readonly formats: NumberFormats,
  ) {
    super();
  }

  override open(name: string, attributes: Attributes = {}): void {
    super.open(name);
    if (name === 'c') {
      this.cell = attributes;
      this.column = attributes.r === undefined ? this.column + 1 : columnOf(attributes.r);
      this.hasFormula = false;
    } else if (name === 'f') {
      this.hasFormula = true;
    } else if (name === 'row') {
      const line = Number(attributes.r);
      this.line = Number.isSafeInteger(line) && line > 0 ? line : this.line + 1;
      this.isHidden = attributes.hidden === '1' || attributes.hidden === 'true' || attributes.ht === '0';
      [this.cells, this.kinds, this.column, this.rowLength] = [[], [], -1, 0];
    }
  }

  override close(name: string): void {
    super.close(name);
    if (name === 'c') this.put(...this.read(this.take()));
    if (name !== 'row' || this.cells.length === 0) return;
    if ((this.sheetLength += this.rowLength + this.cells.length) > MAX_WORKBOOK_BYTES)
      throw workbookTooLarge();
    this.rows.push({ line: this.line, cells: this.cells, kinds: this.kinds, isHidden: this.isHidden });
  }

  takeRows(): StoredRow[] {
    const { rows } = this;
    this.rows = [];
    return rows;
  }

  private read(stored: string): [text: string, kind: CellKind | undefined] {
    const { t: type = 'n', s: style = '0' } = this.cell;
    if (type === 'str' || type === 'inlineStr') return [stored, undefined];
    if (stored === '') return this.hasFormula ? [UNCALCULATED, 'error'] : ['', undefined];
    if (type === 'e') return [stored, 'error'];
    if (type === 'b') return [stored === '1' || stored === 'true' ? 'TRUE' : 'FALSE', 'boolean'];
    if (type === 'd') return [localTime(stored), 'date'];
    if (type !== 's') return this.formats.read(stored, Number(style));
    const text = this.strings.at(Number(stored));
    if (text === undefined) throw unreadable(`row ${this.line} refers to text that it does not hold`);
    return [text, undefined];
  }

  private put(text: string, kind: CellKind | undefined): void {
    if ((this.rowLength += text.length) > MAX_LINE_LENGTH)
      throw InvalidFileError.at(this.line, `The row is longer than ${MAX_LINE_LENGTH} characters.`);
    if (text.trim() === '') return;
    if (this.column >= MAX_COLUMNS)
      throw InvalidFileError.at(this.line, `The row has more than ${MAX_COLUMNS} columns.`);
    while (this.cells.length < this.column) this.cells.push('');
    this.cells[this.column] = text;
    if (kind !== undefined) this.kinds[this.column] = kind;
  }
}
