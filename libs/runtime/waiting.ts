import { addAbortListener } from 'node:events';
import pLimit, { type LimitFunction } from 'p-limit';
import { setTimeout as sleep } from 'node:timers/promises';
import { UNAVAILABLE } from '#core';

/** Sleeps, and returns early rather than throwing when the signal aborts. */
export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => undefined);
}

const CALM_UTILIZATION = 0.8;
const CALM_LOOK_MS = 10;
const MAX_CALM_LOOKS = 10;

/** For the steps of a burst of background work: lets the requests that have piled up go first, for 100 ms at most. */
export async function awaitCalm(): Promise<void> {
  for (let looks = 0; looks < MAX_CALM_LOOKS; looks++) {
    const before = performance.eventLoopUtilization();
    await pause(CALM_LOOK_MS);
    if (performance.eventLoopUtilization(before).utilization < CALM_UTILIZATION) return;
  }
}

/** Exponential with jitter, so that instances that failed together do not return together. */
export function backoffMs(attempt: number, firstMs: number, maxMs: number): number {
  return Math.min(maxMs, firstMs * 2 ** attempt) * (0.5 + Math.random() / 2);
}

/** Settles as `work` does, or as `onTimeout` does once the time is up. It does not stop the work. */
export function withDeadline<Result>(
  work: Promise<Result>,
  ms: number,
  onTimeout: () => Result,
): Promise<Result> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => resolve(Promise.resolve().then(onTimeout)), ms);
    void work.then(resolve, reject).then(() => clearTimeout(timer));
  });
}

/** Waits for work that its caller can do without. It never rejects, and does not stop the work. */
export async function waitAtMost(work: Promise<unknown>, ms: number): Promise<void> {
  await withDeadline(work, ms, () => undefined).catch(() => undefined);
}

/**
 * Runs `work` one call at a time. Callers who arrive during a run share the next one, so each of them
 * gets a run that began after it asked.
 */
export function coalesce<Result>(work: () => Promise<Result>): () => Promise<Result> {
  let previous: Promise<unknown> = Promise.resolve();
  let next: Promise<Result> | undefined;
  return () => {
    if (next !== undefined) return next;
    const run = previous.then(() => {
      next = undefined;
      return work();
    });
    previous = run.catch(() => undefined);
    return (next = run);
  };
}

const REFRESH_GAP_MS = 20;
const REFRESH_DEADLINE_MS = 1000;

/**
 * For a request that names something unknown, which another instance may have made a moment ago. Such requests
 * share a `refresh`, with a gap that bounds what they cost SQL, and go on without it in an outage.
 */
export function refreshOnMiss(refresh: () => Promise<void>): () => Promise<void> {
  let gap = Promise.resolve();
  const spaced = coalesce(async () => {
    await gap;
    gap = pause(REFRESH_GAP_MS);
    await refresh();
  });
  return () => waitAtMost(spaced(), REFRESH_DEADLINE_MS);
}

const REQUEST_DEADLINE_MS = 5000;

/** Answers 503 rather than keep an app's user waiting through a store's retries. The work goes on. */
export function withRequestDeadline<Result>(work: Promise<Result>): Promise<Result> {
  return withDeadline(work, REQUEST_DEADLINE_MS, () => {
    throw UNAVAILABLE.because('A store is not answering. Repeat the request.');
  });
}

/** Runs the work when the limit lets it. If `signal` aborts before that, it rejects at once and the work never starts. */
export async function runInTurn<Result>(
  limit: LimitFunction,
  signal: AbortSignal,
  work: () => Promise<Result>,
): Promise<Result> {
  signal.throwIfAborted();
  const { promise: givenUp, reject } = Promise.withResolvers<never>();
  const giveUp = (): void => reject(signal.reason);
  signal.addEventListener('abort', giveUp);
  const done = limit(() => {
    signal.removeEventListener('abort', giveUp);
    signal.throwIfAborted();
    return work();
  });
  return Promise.race([done, givenUp]);
}

/** Stops waiting when `signal` aborts. The work goes on. */
export async function untilAborted<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  const { promise: givenUp, reject } = Promise.withResolvers<never>();
  if (signal.aborted) reject(signal.reason);
  using _ = addAbortListener(signal, () => reject(signal.reason));
  return await Promise.race([work, givenUp]);
}

/** Works on every item, so that one that fails holds up no other, and then rejects with the first failure. */
export async function forEachDespiteFailures<Item>(
  items: readonly Item[],
  work: (item: Item) => Promise<unknown>,
  atOnce: number = 1,
): Promise<void> {
  const failures: unknown[] = [];
  await pLimit(atOnce).map(items, (item) => work(item).catch((error: unknown) => failures.push(error)));
  if (failures.length > 0) throw failures[0];
}
