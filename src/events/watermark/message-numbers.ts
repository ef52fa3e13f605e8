import { type NumberRange, mergeRanges } from './number-ranges.js';

/** Numbers one process's messages from 1, and remembers which of them could not be sent. */
export class MessageNumbers {
  last = 0;
  /** Until a report has told SQL of them. */
  failed: readonly NumberRange[] = [];
  private readonly underWay = new Set<Promise<void>>();

  /** Calls `send` with the first of `count` new numbers. */
  async use(count: number, send: (first: number) => Promise<void>): Promise<void> {
    const range: NumberRange = [this.last + 1, (this.last += count)];
    const sending = send(range[0]).catch((error: unknown) => {
      this.failed = mergeRanges([...this.failed, range]);
      throw error;
    });
    this.underWay.add(sending);
    await sending.finally(() => this.underWay.delete(sending));
  }

  /** The last number that has been used, once every message up to it has been sent or has failed. */
  async lastSettled(): Promise<number> {
    const { last } = this;
    await Promise.allSettled(this.underWay);
    return last;
  }

  forgetFailed(reported: readonly NumberRange[]): void {
    if (this.failed === reported) this.failed = [];
  }
}
