import pLimit from 'p-limit';
import { backoffMs, isOutage, pause } from '#runtime';

export const FILES_AT_ONCE = 8;
const MAX_ATTEMPTS = 8;

/** Rides out some seconds of throttling or outage, which would otherwise cost hours of copying. */
export async function withRetries<Result>(
  repeatable: () => Promise<Result>,
  willPass: (error: unknown) => boolean = isOutage,
): Promise<Result> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await repeatable();
    } catch (error) {
      if (!willPass(error) || attempt === MAX_ATTEMPTS) throw error;
      await pause(backoffMs(attempt, 100, 5000));
    }
  }
}

/** Works on several items at once. After a failure it begins no more, and rejects once the others have ended. */
export async function forEachAtOnce<Item>(
  items: readonly Item[],
  atOnce: number,
  work: (item: Item) => Promise<void>,
): Promise<void> {
  const failures: unknown[] = [];
  await pLimit(atOnce).map(items, async (item) => {
    if (failures.length === 0) await work(item).catch((error: unknown) => failures.push(error));
  });
  if (failures.length > 0) throw failures[0];
}
