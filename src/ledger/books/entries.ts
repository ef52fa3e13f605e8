import type { EntityManager } from 'typeorm';
import type { Micros } from '#core';
import { findAllIn } from '#sql';
import type { EventDimensions } from '../../events/index.js';
import { type Charge, spendKey } from '../charges/charge.js';
import { type BookingTime, EntryRow } from './book-rows.js';

export type NewEntry = Omit<EntryRow, 'number'>;

/** Whether the budget has to apply it. A settlement starts in the budget, and the ledger only records it. */
export function isCredit({ kind }: NewEntry): boolean {
  return kind !== 'settlement';
}

export function correctionOf(
  { campaignId, spendId, charge, micros, dimensions }: Charge,
  kind: 'repeat' | 'reversal',
  { day, at }: BookingTime,
): NewEntry {
  return {
    kind,
    campaignId,
    spendId,
    charge,
    micros: -micros,
    day,
    at,
    dimensions: JSON.parse(dimensions ?? 'null') as EventDimensions | null,
  };
}

export function settlementOf(campaignId: string, micros: Micros, { day, at }: BookingTime): NewEntry {
  return { kind: 'settlement', campaignId, spendId: null, charge: null, micros, day, at, dimensions: null };
}

/** The charges, each with the entry that has given it back. To act on the answer, lock the ledger first. */
export async function withCorrections(db: EntityManager, charges: readonly Charge[]): Promise<Charge[]> {
  const entries = await findAllIn(
    db,
    EntryRow,
    'spendId',
    charges.map(({ spendId }) => spendId),
  );
  const kinds = new Map(
    entries.map(({ charge, campaignId, spendId, kind }) => [
      `${charge}/${campaignId}/${spendId}`,
      kind as Charge['correction'],
    ]),
  );
  return charges.map((charge) => ({
    ...charge,
    correction: kinds.get(`${charge.charge}/${spendKey(charge)}`) ?? charge.correction,
  }));
}
