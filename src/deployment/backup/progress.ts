/** Where a command shows what it is doing, and what share of that is done. */
export interface ProgressDisplay {
  show(step: string, share: number): void;
}

/** One step of an export or a restore, which counts its way to a total. */
export class Step {
  private done = 0;

  constructor(
    private readonly display: ProgressDisplay,
    private readonly name: string,
    private readonly total: number = 0,
  ) {
    this.advance(0);
  }

  advance(by: number, detail?: string): void {
    this.done += by;
    const share = Math.min(1, this.done / Math.max(1, this.total));
    this.display.show(detail === undefined ? this.name : `${this.name}: ${detail}`, share);
  }

  /** Passes on the batches of a table or queue of unknown length. It shows their count, and advances by one at the end. */
  async *follow<Record>(name: string, batches: AsyncIterable<Record[]>): AsyncGenerator<Record[]> {
    let records = 0;
    for await (const batch of batches) {
      records += batch.length;
      this.advance(0, `${name}, ${records.toLocaleString('en-US')} so far`);
      yield batch;
    }
    this.advance(1);
  }
}
