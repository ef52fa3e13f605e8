import pLimit, { type LimitFunction } from 'p-limit';
import { OVERLOADED } from '#http';
import { runInTurn } from '#runtime';

/** As many as DuckDB runs at once. A user then waits for at most this many panels of each user who came earlier. */
const RUNNING_FOR_EACH = 2;
const MAX_WAITING_FOR_EACH = 64;

/** Lets each user's panels wait behind that user's own, so that none can fill the engines' queue for the others. */
export class CallerQueue {
  private readonly users = new Map<string, { readonly slots: LimitFunction; panels: number }>();

  async run<Result>(user: string, signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
    const queue = this.users.get(user) ?? { slots: pLimit(RUNNING_FOR_EACH), panels: 0 };
    if (queue.panels >= RUNNING_FOR_EACH + MAX_WAITING_FOR_EACH)
      throw OVERLOADED.because(`${MAX_WAITING_FOR_EACH} of your panels are already waiting.`);
    this.users.set(user, queue);
    queue.panels++;
    try {
      return await runInTurn(queue.slots, signal, work);
    } finally {
      if (--queue.panels === 0) this.users.delete(user);
    }
  }
}
