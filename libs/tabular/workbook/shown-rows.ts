import { InvalidFileError } from '../file-errors.js';
import { isBlank } from '../layout.js';
import type { CellKind, SkippedRows } from '../row.js';
import type { CellRange } from './cell-ranges.js';
import type { StoredRow } from './row-gatherer.js';

export type HiddenRows = 'skip' | 'read';

interface MergedCell {
  readonly top: number;
  readonly bottom: number;
  readonly text: string;
  readonly kind: CellKind | undefined;
}

/** Turns the rows that a sheet stores into the data that a person sees in it. It must be given them in order. */
export class ShownRows {
  private readonly mergesByTop: ReadonlyMap<number, CellRange[]>;
  private readonly totalsByRow: ReadonlyMap<number, CellRange[]>;
  /** The merged cells that reach down to the present row, by column. */
  private readonly merged = new Map<number, MergedCell>();

  /** `totalled` are the tables whose last row is a total. */
  constructor(
    merges: readonly CellRange[],
    totalled: readonly CellRange[],
    private readonly hiddenRows: HiddenRows | undefined,
    private readonly skipped: SkippedRows,
  ) {
    this.mergesByTop = Map.groupBy(merges, ({ top }) => top);
    this.totalsByRow = Map.groupBy(totalled, ({ bottom }) => bottom);
  }

  /** Completes the row in place. False if it is to be left out. */
  readonly keeps = (row: StoredRow): boolean => {
    this.fillMerged(row);
    if (this.isTotal(row)) return this.skip('total');
    if (!row.isHidden || this.hiddenRows === 'read') return true;
    if (this.hiddenRows === 'skip') return this.skip('hidden');
    throw InvalidFileError.at(
      row.line,
      'This row is hidden or filtered out, so the sheet holds more than it shows.',
      'choose_hidden_rows',
    );
  };

  /** A value goes down its first column alone. Across, it would turn a title into several headings. */
  private fillMerged(row: StoredRow): void {
    const { line, cells, kinds } = row;
    for (const [column, { bottom, text, kind }] of this.merged) {
      if (bottom < line) this.merged.delete(column);
      else {
        while (cells.length < column) cells.push('');
        [cells[column], kinds[column]] = [text, kind];
      }
    }
    for (const { left, bottom } of this.mergesByTop.get(line) ?? []) {
      const text = cells[left];
      if (text) this.merged.set(left, { top: line, bottom, text, kind: kinds[left] });
    }
    for (const [column, { top }] of this.merged) (row.mergedFrom ??= [])[column] = top;
  }

  /** Empties the cells of totals. Other data may stand beside a table, and then the row stays. */
  private isTotal({ line, cells }: StoredRow): boolean {
    const tables = this.totalsByRow.get(line);
    for (const { left, right } of tables ?? []) cells.fill('', left, right + 1);
    return tables !== undefined && cells.every(isBlank);
  }

  private skip(cause: 'total' | 'hidden'): false {
    this.skipped.add(cause);
    return false;
  }
}
