import { UNAVAILABLE } from '#core';
import { backoffMs, pause } from '#runtime';

export interface Patience {
  /** Without a limit, it goes on until `signal` aborts. */
  readonly limit?: { readonly attempts: number; readonly failure: string };
  readonly maxPauseMs: number;
  readonly signal?: AbortSignal;
}

/** AWS's batch calls may succeed in part. `send` answers the entries that are left, and gets them again after a pause. */
export async function finishBatch<Entry>(
  entries: Entry[],
  { limit, maxPauseMs, signal }: Patience,
  send: (pending: Entry[]) => Promise<Entry[]>,
): Promise<void> {
  for (let attempt = 0, pending = entries; pending.length > 0; attempt++) {
    if (attempt === limit?.attempts) throw UNAVAILABLE.because(limit.failure);
    if (attempt > 0) await pause(backoffMs(attempt, 20, maxPauseMs), signal);
    signal?.throwIfAborted();
    pending = await send(pending);
  }
}
