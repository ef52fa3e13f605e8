import type { Message, QueueClient } from '#aws';
import type { Clock } from '#core';
import { StartupError } from '#runtime';
import type { QueueStore } from '../marks/queue-store.js';
import { withRetries } from '../copying.js';

/** SQS hands out no more while about 120,000 are in flight. */
const MAX_MESSAGES = 100_000;
const RECEIVES_AT_ONCE = 4;
/** A stopped worker's messages stay hidden for seconds, and SQS's counts lag by up to a minute. */
const PATIENCE_MS = 90_000;
/** The longest that a killed instance keeps a message hidden: by a replay of dead letters, or a long poll that it left open. */
export const LONGEST_HIDING_MS = 30_000;

/**
 * The body of every message in a queue. SQS cannot be read without hiding what was read, so all are held at once,
 * and shown again at the end. If the process is killed first, they come back by themselves.
 * SQS's count may miss a hidden message, so reading goes on at least until `allVisibleAt`, on the monotonic clock.
 */
export async function* readMessages(
  queues: QueueClient,
  store: QueueStore,
  clock: Clock,
  allVisibleAt: number,
): AsyncGenerator<string[]> {
  if (!(await store.inspect()).exists) return;
  const { queue, label } = store;
  const depth = await queues.depth(queue);
  if (depth > MAX_MESSAGES) {
    throw new StartupError(
      `There are ${depth} messages in ${label}, and an export can hold ${MAX_MESSAGES}. Let a worker catch up first.`,
    );
  }
  const waitMs = Math.max(0, allVisibleAt - clock.monotonic());
  const visibilitySeconds = 30 + Math.ceil(depth / 100 + waitMs / 1000);
  const held = new Map<string, Message>();
  try {
    for (let lastNewAt = clock.monotonic(); ;) {
      const areAllVisible = clock.monotonic() >= allVisibleAt;
      const bodies: string[] = [];
      for (const message of await receiveSome(queues, queue, visibilitySeconds)) {
        if (!held.has(message.id)) bodies.push(message.body);
        held.set(message.id, { ...message, body: '' });
      }
      if (bodies.length > 0) {
        yield bodies;
        lastNewAt = clock.monotonic();
      } else if (areAllVisible && held.size >= (await queues.depth(queue))) return;
      else if (clock.monotonic() - lastNewAt > PATIENCE_MS + visibilitySeconds * 1000)
        throw new StartupError(`Another program is holding messages of ${label}. Stop it, and export again.`);
    }
  } finally {
    // If this fails, they only come back later.
    await queues.hide(queue, [...held.values()], 0).catch(() => undefined);
  }
}

/** Not PurgeQueue, which also takes messages that are sent in the minute after it. */
export async function deleteMessages(queues: QueueClient, store: QueueStore): Promise<void> {
  while (await store.holdsData())
    await queues.acknowledge(store.queue, await receiveSome(queues, store.queue, 5));
}

/** Long polls, since a short one can miss messages. */
async function receiveSome(
  queues: QueueClient,
  queue: string,
  visibilitySeconds: number,
): Promise<Message[]> {
  const receive = (): Promise<Message[]> =>
    queues.receive(queue, { max: 10, waitSeconds: 1, visibilitySeconds });
  return (await Promise.all(Array.from({ length: RECEIVES_AT_ONCE }, () => withRetries(receive)))).flat();
}
