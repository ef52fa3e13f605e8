import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { Catalog } from '#catalog';
import { HOUR_MS } from '#core';
import { type ChargeFile, ChargeFileRow } from './charge-file.js';

@Injectable()
export class ChargeCatalog extends Catalog<ChargeFileRow> {
  readonly entity = ChargeFileRow;
  readonly folder = 'ledger';
  /** A search of a very large ledger takes hours. */
  protected readonly graceMs = 6 * HOUR_MS;

  override async findDamaged(db: EntityManager): Promise<ChargeFileRow[]> {
    return (await super.findDamaged(db)).filter(({ isGivenUp }) => !isGivenUp);
  }

  /** A live file stays listed as damaged, so that its readers wait until `ChargeRebuilder` has replaced it. */
  protected override async drop(db: EntityManager, file: ChargeFile): Promise<void> {
    if (file.retiredAt === null) await db.update(ChargeFileRow, { id: file.id }, { isGivenUp: true });
    else await super.drop(db, file);
  }
}
