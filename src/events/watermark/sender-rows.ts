import { randomUUID } from 'node:crypto';
import { Entity, type EntityManager } from 'typeorm';
import { IntegerColumn, JsonColumn, TextColumn } from '#sql';
import type { NumberRange } from './number-ranges.js';
import { type Sender, type SenderReport, newSender, withArrivals } from './sender.js';

const SENDER_FIELD = /"sender":"([^"]+)"/;
/** A message names its sender before its events. */
const ENVELOPE_LENGTH = 200;

@Entity('event_senders')
export class SenderRow implements Sender {
  @TextColumn(36, { primary: true }) id!: string;
  @IntegerColumn() heartbeats!: number;
  @JsonColumn() arrived!: readonly NumberRange[];
  @IntegerColumn() passedMark!: number;
  @JsonColumn() pending!: readonly SenderReport[];
  /** The spend journal that it sends from. */
  @TextColumn(32, { nullable: true }) journal!: string | null;
  /** What its clock said at its last heartbeat. Null once it has stopped. */
  @IntegerColumn({ nullable: true }) clockMs!: number | null;
  @IntegerColumn() revision!: number;
  /** The checks that a worker has counted since the row last changed, from which its successor goes on. */
  @IntegerColumn({ default: 0 }) stalledChecks!: number;
}

/** Where a message stands among its sender's. Messages from an earlier release have no such fields. */
export interface MessageOrigin {
  readonly sender?: string | undefined;
  readonly number?: number | undefined;
}

export async function addSender(db: EntityManager, id: string, journal: string | null): Promise<void> {
  await db.insert(SenderRow, { ...newSender(id), journal, clockMs: null, revision: 0 });
}

/** For messages whose numbers SQL does not follow. A sender that never reports holds the watermark until the queue has no backlog. */
export function expectUntrackedMessages(db: EntityManager): Promise<void> {
  return addSender(db, randomUUID(), null);
}

/** False if there is no such sender. It takes no lock, which a process that stalled would keep from ingestion. */
export async function changeSender(
  db: EntityManager,
  id: string,
  change: (sender: Sender) => Sender & Partial<SenderRow>,
): Promise<boolean> {
  for (;;) {
    const row = await db.findOneBy(SenderRow, { id });
    if (row === null) return false;
    const { revision } = row;
    const changed = { ...change(row), revision: revision + 1, stalledChecks: 0 };
    if ((await db.update(SenderRow, { id, revision }, changed)).affected === 1) return true;
  }
}

/**
 * Keeps workers from giving up the senders of messages that one of them holds or has failed on, which steady traffic would
 * hide in the queue's counts. A message whose sender has no row may be one that any stand-in waits for.
 */
export async function recordWaiting(
  db: EntityManager,
  messages: readonly { readonly body: string }[],
): Promise<void> {
  // Not parsed, since that may be what stalls or fails.
  const waiting = new Set(messages.map(({ body }) => SENDER_FIELD.exec(body.slice(0, ENVELOPE_LENGTH))?.[1]));
  const rows = await db.find(SenderRow, { select: { id: true, journal: true, clockMs: true } });
  const hasUntracked = waiting.values().some((sender) => !rows.some(({ id }) => id === sender));
  for (const { id, journal, clockMs } of rows) {
    if (waiting.has(id) || (hasUntracked && journal === null && clockMs === null))
      await changeSender(db, id, (sender) => ({ ...sender, heartbeats: sender.heartbeats + 1 }));
  }
}

/** Call it in the transaction that commits the messages' events. */
export async function recordArrivals(db: EntityManager, messages: readonly MessageOrigin[]): Promise<void> {
  const bySender = Map.groupBy(messages, ({ sender = '' }) => sender);
  // In one order, so that two workers cannot deadlock.
  for (const id of [...bySender.keys()].sort()) {
    const numbers = (bySender.get(id) ?? []).map(({ number = 0 }): NumberRange => [number, number]);
    await changeSender(db, id, (sender) => withArrivals(sender, numbers));
  }
}
