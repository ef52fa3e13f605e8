import { z } from 'zod';

export const SENT_TYPES = ['view', 'impression', 'click', 'conversion', 'refund'] as const;

/** Version 2 added refunds and redemptions, `acceptedAt`, and negative spends. */
export const MESSAGE_VERSION = 2;

export const EARLIEST_EVENT_MS = Date.UTC(1990, 0);

const text = z.string().refine((value) => value.isWellFormed());

/** An event as it travels through the queue: checked, and in its final spelling. */
const storedEventSchema = z.strictObject({
  type: z.enum([...SENT_TYPES, 'spend', 'claim', 'redemption', 'redemption_reversed']),
  id: text,
  at: z.int().min(EARLIEST_EVENT_MS).max(Date.UTC(9999, 0)),
  userId: text.optional(),
  sessionId: text.optional(),
  domain: text.optional(),
  url: text.optional(),
  category: text.optional(),
  device: text.optional(),
  campaignId: text.optional(),
  /** The value of a conversion or a refund, or a spend's amount, which is negative where the ledger gives money back. */
  micros: z
    .string()
    .regex(/^-?\d{1,18}$/)
    .optional(),
  /** For a spend: the journal that accepted it and its sequence there, which tell a redelivery from a second charge. */
  charge: text.optional(),
  /** For a spend: the day whose cap it counted against. The ledger's own corrections have none. */
  budgetDay: text.optional(),
  /** For a spend: when it was accepted, which may be after it happened. */
  acceptedAt: z.int().optional(),
});
export type StoredEvent = z.infer<typeof storedEventSchema>;

/** Where an event happened, in the fields that panels filter by. */
export type EventDimensions = Pick<StoredEvent, 'device' | 'domain' | 'url' | 'category'>;

/** A message of another version is not guessed at: it waits among the dead letters for a release that knows it. */
export const eventMessageSchema = z.strictObject({
  version: z.literal([1, MESSAGE_VERSION]),
  /** Tells events that were on their way at an erasure from new ones, whatever their own times. */
  sentAt: z.int().optional(),
  events: z.array(storedEventSchema),
});
