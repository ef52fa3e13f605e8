import { z } from 'zod';
import type { QueueClient } from '#aws';
import { chunk } from '#core';

/** Its messages name erased users, so no export may hold them. */
export const SWEEP_QUEUE = 'erasure-sweeps';

/** DynamoDB refuses a request 15 minutes after it was signed, and a writer stops sending once it loses its lease. */
const SWEPT_FOR_SECONDS = 20 * 60;
/** The longest that SQS delays a message. */
const MAX_DELAY_SECONDS = 900;
const MIN_DELAY_SECONDS = 2;
/** A sweep makes about 20 reads for each user, so a large pass is swept less often. */
const USERS_PER_SECOND = 50;
const USERS_PER_MESSAGE = 1000;

/** It counts the delays that it has had, so that no jump of a clock can end the sweeps early. */
export const sweepMessageSchema = z.object({ userIds: z.array(z.string()), waitedSeconds: z.int() });

export function firstDelaySeconds(users: number): number {
  return Math.min(MAX_DELAY_SECONDS, MIN_DELAY_SECONDS + Math.floor(users / USERS_PER_SECOND));
}

/** Each sweep doubles the time waited. Undefined once no write from before the erasure can still land. */
export function nextDelaySeconds(waitedSeconds: number): number | undefined {
  const left = SWEPT_FOR_SECONDS - waitedSeconds;
  return left > 0 ? Math.min(left, MAX_DELAY_SECONDS, Math.max(MIN_DELAY_SECONDS, waitedSeconds)) : undefined;
}

export function scheduleSweep(
  queues: QueueClient,
  userIds: readonly string[],
  delaySeconds: number,
  waitedSeconds: number = 0,
): Promise<void> {
  const messages = chunk(userIds, USERS_PER_MESSAGE).map((some) => ({
    userIds: some,
    waitedSeconds: waitedSeconds + delaySeconds,
  }));
  return queues.send(SWEEP_QUEUE, messages, delaySeconds);
}
