import { crc32 } from 'node:zlib';
import { chunk } from '#core';
import { type StoredEvent, toEventLists } from '../../events/index.js';
import type { AcceptedSpend } from './spend-journal.js';

export const JOURNAL_FILE = 'journal.sqlite';
export const JOURNAL_FORMAT = 3;

/** Makes an empty journal. `accounts` has each campaign's running total. */
export const JOURNAL_SCHEMA = `
  CREATE TABLE journal (writer TEXT NOT NULL, sentThrough INTEGER NOT NULL, generation INTEGER NOT NULL) STRICT;
  CREATE TABLE accounts (campaignId TEXT PRIMARY KEY, total TEXT NOT NULL, registered INTEGER NOT NULL) STRICT, WITHOUT ROWID;
  CREATE TABLE lists (
    lastSequence INTEGER PRIMARY KEY, count INTEGER NOT NULL, acceptedAt INTEGER NOT NULL,
    checksum INTEGER NOT NULL, json TEXT NOT NULL
  ) STRICT;
  INSERT INTO journal VALUES (lower(hex(randomblob(9))), 0, 0);
  PRAGMA user_version = ${JOURNAL_FORMAT};`;

/** A repeated id is confirmed by parsing its whole row, so rows are kept short. */
const SPENDS_PER_ROW = 50;

/** Spends with consecutive sequences, as the JSON that the event queue will carry. */
export interface ListRow {
  readonly lastSequence: number;
  readonly count: number;
  readonly acceptedAt: number;
  /** The CRC-32 of `json`. */
  readonly checksum: number;
  readonly json: string;
}

export type SpendEvent = StoredEvent & { readonly campaignId: string; readonly micros: string };

/** The rows of spends that follow the sequence `after` in the journal named `writer`. */
export function toRows(
  spends: readonly AcceptedSpend[],
  writer: string,
  after: number,
  acceptedAt: number,
): ListRow[] {
  const events = spends.map(({ spend, day }, index): SpendEvent => {
    const event: SpendEvent = {
      type: 'spend',
      id: spend.id,
      at: Math.min(spend.at ?? acceptedAt, acceptedAt),
      acceptedAt,
      campaignId: spend.campaignId,
      micros: spend.amount.toString(),
      userId: spend.userId ?? undefined,
      charge: `${writer}:${after + index + 1}`,
      budgetDay: day,
    };
    return Object.assign(event, spend.dimensions);
  });
  let lastSequence = after;
  return chunk(events, SPENDS_PER_ROW)
    .flatMap(toEventLists)
    .map(({ count, json }) => ({
      lastSequence: (lastSequence += count),
      count,
      acceptedAt,
      checksum: crc32(json),
      json,
    }));
}

export function isIntact({ checksum, json }: ListRow): boolean {
  return crc32(json) === checksum;
}

/** A damaged row has none. */
export function spendsOf(row: ListRow): SpendEvent[] {
  return isIntact(row) ? (JSON.parse(row.json) as SpendEvent[]) : [];
}
