import { z } from 'zod';
import { ADDED_FIELDS, schemasFor } from '../fields/index.js';

export const MESSAGE_VERSION = 3 + ADDED_FIELDS;

/** An event as it travels through the queue: checked, and in its final spelling. */
const storedEventSchema = z.strictObject(schemasFor('queued'));
export type StoredEvent = z.infer<typeof storedEventSchema>;

export const MAX_CHARGES_PER_LIST = 100;

const { id, at, micros } = storedEventSchema.shape;

/**
 * Spends that one journal accepted at one moment, with consecutive sequences. They travel by column, in a quarter of
 * the bytes that events would take. Each becomes a spend event that happened when it was accepted, unless its `details`
 * say otherwise.
 */
const chargeListSchema = z
  .strictObject({
    journal: z.string().regex(/^[\da-f]+$/),
    firstSequence: z.int().min(1),
    acceptedAt: at.optional(),
    budgetDay: z.iso.date(),
    ids: z.array(id).max(MAX_CHARGES_PER_LIST),
    campaignIds: z.array(id),
    advertiserIds: z.array(id.nullable()).optional(),
    micros: z.array(micros.unwrap()),
    userIds: z.array(id.nullable()),
    /** The fields in which each differs from the list, such as `at`, `budgetDay` or a dimension. */
    details: z.array(storedEventSchema.partial().nullable()).optional(),
  })
  .refine(({ ids, campaignIds, advertiserIds = ids, micros: amounts, userIds, details = ids }) =>
    [campaignIds, advertiserIds, amounts, userIds, details].every(({ length }) => length === ids.length),
  )
  .refine(
    ({ acceptedAt, details }) => acceptedAt !== undefined || details?.every((own) => own?.at !== undefined),
  );
export type ChargeList = z.infer<typeof chargeListSchema>;

/** A message of another version is not guessed at: it waits among the dead letters for a release that knows it. */
const envelopeSchema = z.strictObject({
  version: z.int().min(1).max(MESSAGE_VERSION),
  /** Tells events that were on their way at an erasure from new ones, whatever their own times. */
  sentAt: z.int().optional(),
  /** The process that sent it, and its place among that process's messages. The watermark follows them. */
  sender: z.uuid().optional(),
  number: z.int().min(1).optional(),
});

export const eventMessageSchema = z.union([
  envelopeSchema.extend({ events: z.array(storedEventSchema) }),
  envelopeSchema.extend({ charges: z.array(chargeListSchema).max(9999) }),
]);
