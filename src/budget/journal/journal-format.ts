import { crc32 } from 'node:zlib';
import { chunk } from '#core';
import { type ChargeList, MAX_CHARGES_PER_LIST, toBodies } from '../../events/index.js';
import type { AcceptedSpend } from './spend-journal.js';

export const JOURNAL_FILE = 'journal.sqlite';
export const JOURNAL_FORMAT = 3;

/** Makes an empty journal. `accounts` has each budget's running total. */
export const JOURNAL_SCHEMA = `
  CREATE TABLE journal (
    writer TEXT NOT NULL, sentThrough INTEGER NOT NULL, generation INTEGER NOT NULL,
    mayBeWrittenOff INTEGER NOT NULL
  ) STRICT;
  CREATE TABLE accounts (budgetId TEXT PRIMARY KEY, total TEXT NOT NULL, registered INTEGER NOT NULL) STRICT, WITHOUT ROWID;
  CREATE TABLE lists (
    lastSequence INTEGER PRIMARY KEY, count INTEGER NOT NULL, acceptedAt INTEGER NOT NULL,
    checksum INTEGER NOT NULL, json TEXT NOT NULL
  ) STRICT;
  INSERT INTO journal VALUES (lower(hex(randomblob(9))), 0, 0, 0);
  PRAGMA user_version = ${JOURNAL_FORMAT};`;

/** A `ChargeList`, as the JSON that the event queue will carry. */
export interface ListRow {
  readonly lastSequence: number;
  readonly count: number;
  readonly acceptedAt: number;
  /** The CRC-32 of `json`. */
  readonly checksum: number;
  readonly json: string;
}

/** The rows of spends that follow the sequence `after` in the journal. */
export function toRows(
  spends: readonly AcceptedSpend[],
  journal: string,
  after: number,
  acceptedAt: number,
): ListRow[] {
  const rows: ListRow[] = [];
  let lastSequence = after;
  for (const some of chunk(spends, MAX_CHARGES_PER_LIST)) {
    const arrange = (listed: readonly AcceptedSpend[], before: number): ChargeList =>
      toChargeList(listed, journal, before + 1, acceptedAt);
    for (const { count, json } of toBodies(some, arrange, lastSequence))
      rows.push({ lastSequence: (lastSequence += count), count, acceptedAt, checksum: crc32(json), json });
  }
  return rows;
}

function toChargeList(
  spends: readonly AcceptedSpend[],
  journal: string,
  firstSequence: number,
  acceptedAt: number,
): ChargeList {
  const budgetDay = spends[0]?.day ?? '';
  const details = spends.map(({ spend: { at = acceptedAt, dimensions }, day }) =>
    at >= acceptedAt && day === budgetDay && dimensions === undefined
      ? null
      : {
          at: at < acceptedAt ? at : undefined,
          budgetDay: day === budgetDay ? undefined : day,
          ...dimensions,
        },
  );
  const advertiserIds = spends.map(({ advertiserId }) => advertiserId);
  return {
    journal,
    firstSequence,
    acceptedAt,
    budgetDay,
    ids: spends.map(({ spend }) => spend.id),
    campaignIds: spends.map(({ spend }) => spend.campaignId),
    advertiserIds: advertiserIds.some(Boolean) ? advertiserIds : undefined,
    micros: spends.map(({ spend }) => spend.amount.toString()),
    userIds: spends.map(({ spend }) => spend.userId ?? null),
    details: details.some(Boolean) ? details : undefined,
  };
}

export function isIntact({ checksum, json }: ListRow): boolean {
  return crc32(json) === checksum;
}

/** Undefined for a damaged row. */
export function listOf(row: ListRow): ChargeList | undefined {
  return isIntact(row) ? (JSON.parse(row.json) as ChargeList) : undefined;
}
