import { setTimeout } from 'node:timers/promises';

const TIMEOUT_MS = 45_000;

/** Repeats `check` until it stops throwing, and answers what it returns. */
export async function eventually(check, timeoutMs = TIMEOUT_MS) {
  const deadline = performance.now() + timeoutMs;
  for (let gapMs = 10; ; gapMs = Math.min(200, gapMs * 1.5)) {
    try {
      return await check();
    } catch (error) {
      if (performance.now() > deadline) throw error;
    }
    await setTimeout(gapMs);
  }
}

/** Repeats `read` until `isReady` likes what it returns. */
export function until(read, isReady = Boolean, timeoutMs = TIMEOUT_MS) {
  return eventually(async () => {
    const value = await read();
    if (!isReady(value)) throw new Error(`Still waiting, at ${JSON.stringify(value)?.slice(0, 1000)}`);
    return value;
  }, timeoutMs);
}
