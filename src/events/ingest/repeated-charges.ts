import { Injectable } from '@nestjs/common';
import { Entity, type EntityManager } from 'typeorm';
import type { Micros } from '#core';
import { IntegerColumn, MicrosColumn, ROWS_PER_STATEMENT, Sql, TextColumn, nextValue } from '#sql';
import type { SecondCharges } from './batch-sql.js';

/** Money that a budget was charged twice for one spend id, and has not yet been given back. */
@Entity('repeated_charges')
export class RepeatedChargeRow {
  /** Rises in the order of commits, so that a budget need only remember the last that it applied. */
  @IntegerColumn({ primary: true }) number!: number;
  @TextColumn(64) campaignId!: string;
  @TextColumn(10) day!: string;
  @MicrosColumn() micros!: Micros;
}

/** Called in the transaction that admits the charges, which is what makes each count once. */
export async function recordRepeatedCharges(
  db: EntityManager,
  charges: readonly SecondCharges[],
): Promise<void> {
  for (const charge of charges)
    await db.insert(RepeatedChargeRow, { ...charge, number: await nextValue(db, 'repeated-charges') });
}

@Injectable()
export class RepeatedCharges {
  constructor(private readonly sql: Sql) {}

  oldest(): Promise<RepeatedChargeRow[]> {
    return this.sql.run((db) =>
      db.find(RepeatedChargeRow, { order: { number: 'ASC' }, take: ROWS_PER_STATEMENT }),
    );
  }

  async forget(credited: readonly RepeatedChargeRow[]): Promise<void> {
    await this.sql.run((db) =>
      db.delete(
        RepeatedChargeRow,
        credited.map(({ number }) => number),
      ),
    );
  }
}
