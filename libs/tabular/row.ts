/** What a workbook says a cell holds, where that is not text. */
export type CellKind = 'number' | 'date' | 'boolean' | 'error';

export interface TableRow {
  readonly line: number;
  /**
   * A workbook's number is written with a point and no separators (`1234.5`), or as `1.23456789012346E+17` once it
   * is too long to be exact. Its date is a local time (`2027-03-02 10:00:00`), and its error is as shown (`#N/A`).
   */
  readonly cells: readonly string[];
  /** By column. CSV has none. */
  readonly kinds?: readonly (CellKind | undefined)[];
  /** By column, the first line of each merged cell that spans several rows. */
  readonly mergedFrom?: readonly (number | undefined)[];
}

/** Counts the rows of a file that were passed over, by cause. */
export class SkippedRows {
  readonly counts: Record<string, number> = {};

  add(cause: string, rows: number = 1): void {
    if (rows > 0) this.counts[cause] = (this.counts[cause] ?? 0) + rows;
  }
}
