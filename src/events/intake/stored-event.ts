import { z } from 'zod';
import { schemasFor } from '../fields/index.js';

/** Version 2 added refunds and redemptions, `acceptedAt`, and negative spends. */
export const MESSAGE_VERSION = 2;

/** An event as it travels through the queue: checked, and in its final spelling. */
const storedEventSchema = z.strictObject(schemasFor('queued'));
export type StoredEvent = z.infer<typeof storedEventSchema>;

/** A message of another version is not guessed at: it waits among the dead letters for a release that knows it. */
export const eventMessageSchema = z.strictObject({
  version: z.literal([1, MESSAGE_VERSION]),
  /** Tells events that were on their way at an erasure from new ones, whatever their own times. */
  sentAt: z.int().optional(),
  /** The process that sent it, and its place among that process's messages. The watermark follows them. */
  sender: z.uuid().optional(),
  number: z.int().min(1).optional(),
  events: z.array(storedEventSchema),
});
