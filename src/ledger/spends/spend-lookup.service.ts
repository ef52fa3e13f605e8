import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { assertIntact } from '#catalog';
import {
  Clock,
  NOT_FOUND,
  UNAVAILABLE,
  formatInstant,
  formatMoney,
  instantTextSchema,
  moneyTextSchema,
} from '#core';
import { DuckDb, EngineExitError } from '#duckdb';
import { OVERLOADED } from '#http';
import { Sql } from '#sql';
import { CampaignSnapshot } from '../../campaign/index.js';
import { damagedUnreadFiles } from '../../events/index.js';
import { withCorrections } from '../books/entries.js';
import { LEDGER_CONSUMER, currentSpend } from '../charges/charge.js';
import { ChargeStore } from '../charges/charge-store.js';

const DEADLINE_MS = 30_000;
const MAX_WAITING = 64;

export const chargedSpendSchema = z
  .object({
    id: z.string().meta({ example: 'click-8431' }),
    amount: moneyTextSchema,
    acceptedAt: instantTextSchema,
    status: z.enum(['charged', 'reversed']),
    repeats: z.int().min(0).meta({ description: 'Further acceptances of this id, which are credited back.' }),
  })
  .meta({ id: 'ChargedSpend' });
export type ChargedSpendAnswer = z.infer<typeof chargedSpendSchema>;

@Injectable()
export class SpendLookupService {
  constructor(
    private readonly store: ChargeStore,
    private readonly snapshot: CampaignSnapshot,
    private readonly duckDb: DuckDb,
    private readonly sql: Sql,
    private readonly clock: Clock,
  ) {}

  async find(campaignId: string, spendId: string): Promise<ChargedSpendAnswer> {
    await this.snapshot.require(campaignId);
    if (this.duckDb.waiting('lookup') >= MAX_WAITING)
      throw OVERLOADED.because('Too many look-ups are waiting.');
    const deadline = AbortSignal.timeout(DEADLINE_MS);
    const now = this.clock.now();
    const { charges, damaged } = await this.store
      .find(campaignId, [spendId], now, deadline)
      .catch((error: unknown) => {
        throw error instanceof EngineExitError || deadline.aborted
          ? UNAVAILABLE.because('The ledger is too busy. Repeat the request.')
          : error;
      });
    const spend = currentSpend(await this.sql.run((db) => withCorrections(db, charges)), now);
    if (spend === undefined) {
      assertIntact(damaged);
      assertIntact(await this.sql.run((db) => damagedUnreadFiles(db, LEDGER_CONSUMER, campaignId)));
      throw NOT_FOUND.because(
        'The campaign was not charged under this id in the last 35 days. A new charge shows within 10 s.',
      );
    }
    const { micros, acceptedAt, correction } = spend.standing;
    return {
      id: spendId,
      amount: formatMoney(micros),
      acceptedAt: formatInstant(acceptedAt),
      status: correction === 'reversal' ? 'reversed' : 'charged',
      repeats: spend.repeats.length,
    };
  }
}
