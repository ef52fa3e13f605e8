import { isMainThread } from 'node:worker_threads';
import { z } from 'zod';
import { readJson } from '#core';
import { NICENESS, lowerThreadPriority } from '../../../libs/runtime/priority.js';
import { eventMessageSchema } from '../intake/stored-event.js';
import type { MessageOrigin } from '../watermark/sender-rows.js';

// This also runs on `MessageChecker`'s thread, so it must load nothing of the service but the schema.

if (!isMainThread) lowerThreadPriority(NICENESS.ingestion);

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
