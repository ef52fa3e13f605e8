import { getPriority, setPriority } from 'node:os';
import { isMainThread } from 'node:worker_threads';
import { z } from 'zod';
import { readJson } from '#core';
import { eventMessageSchema } from '../intake/stored-event.js';
import type { MessageOrigin } from '../watermark/sender-rows.js';

// This also runs on `MessageChecker`'s thread, so it must load nothing of the service but the schema.

/** The same low priority as ingestion's DuckDB, so that the feed and spend get the processor first. */
const NICENESS = 5;

// Only Linux gives a thread a priority of its own. Elsewhere this would lower the whole service's.
if (!isMainThread && process.platform === 'linux') setPriority(Math.max(getPriority(), NICENESS));

export type MessageHeader = MessageOrigin & {
  readonly version: number;
  readonly holds: 'events' | 'charges';
};

let compiledSchema: typeof eventMessageSchema | undefined;

/** Undefined for each body that is not a message of events. */
export function checkMessages(bodies: readonly string[]): (MessageHeader | undefined)[] {
  return bodies.map((body) => {
    const message = readJson(body, (compiledSchema ??= z.compile(eventMessageSchema)));
    if (message === undefined) return undefined;
    const { version, sender, number } = message;
    return { version, sender, number, holds: 'events' in message ? 'events' : 'charges' };
  });
}
