import { type EntityManager, In, IsNull } from 'typeorm';
import type { Micros } from '#core';
import { findAllIn } from '#sql';
import { JournalRow, hasReadVersion } from '../../events/index.js';
import { LEDGER_CONSUMER } from '../charges/charge.js';
import { WriterRow } from './book-rows.js';
import { advertiserIdOf } from './budget-id.js';

/** What has become of the journals that one budget or its ledger knows. */
export interface JournalFates {
  /** The lost journals of which no more charges can come, each with the sum of those that have. */
  readonly finalSums: ReadonlyMap<string, Micros>;
  /** The journals that workers never write off. */
  readonly onDisk: ReadonlySet<string>;
  /** Whether the ledger has yet to read the last charges of a lost journal. */
  readonly isWaiting: boolean;
}

/** `holdings` are the budget's. A journal whose holding is for a person to settle is left out, and so keeps its sum. */
export async function journalFates(
  db: EntityManager,
  budgetId: string,
  holdings: Readonly<Record<string, { readonly durability: 'queue' | 'disk' }>>,
): Promise<JournalFates> {
  const recorded = (await db.findBy(WriterRow, { budgetId })).map(({ writer }) => writer);
  const writers = [...recorded, ...Object.keys(holdings)].filter(
    (writer) => holdings[writer]?.durability !== 'disk',
  );
  const rows = await findAllIn(db, JournalRow, 'writer', writers);
  // A journal that took a lease with `queue` had a row, which goes only when the ledger has read all its charges.
  const final = Object.keys(holdings).filter(
    (writer) => writers.includes(writer) && !rows.some((row) => row.writer === writer),
  );
  // An advertiser's charges can be in any campaign's files.
  const campaignId = advertiserIdOf(budgetId) === undefined ? budgetId : undefined;
  let isWaiting = false;
  for (const { writer, fencedIn } of rows) {
    if (fencedIn === null) continue;
    if (await hasReadVersion(db, fencedIn, LEDGER_CONSUMER, campaignId)) final.push(writer);
    else isWaiting = true;
  }
  // Read last, so that they have all that had been read by then.
  const sums = await findAllIn(db, WriterRow, 'writer', final, { budgetId });
  return {
    finalSums: new Map(
      final.map((writer) => [writer, sums.find((sum) => sum.writer === writer)?.accepted ?? 0n]),
    ),
    onDisk: new Set(rows.filter(({ lockMs }) => lockMs === null).map(({ writer }) => writer)),
    isWaiting,
  };
}

/** Deletes a budget's sums of lost journals, once it has no holding of theirs. Their charges stay. */
export async function forgetJournals(
  db: EntityManager,
  budgetId: string,
  writers: readonly string[],
): Promise<void> {
  await db.delete(WriterRow, { budgetId, writer: In(writers), settledOn: IsNull() });
}

/** The budgets that have a sum of this journal's charges. */
export async function budgetsOfJournal(db: EntityManager, writer: string): Promise<string[]> {
  return (await db.findBy(WriterRow, { writer })).map(({ budgetId }) => budgetId);
}
