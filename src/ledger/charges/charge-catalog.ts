import { Injectable } from '@nestjs/common';
import { Catalog } from '#catalog';
import { HOUR_MS } from '#core';
import { ChargeFileRow } from './charge-file.js';

@Injectable()
export class ChargeCatalog extends Catalog<ChargeFileRow> {
  readonly entity = ChargeFileRow;
  readonly folder = 'ledger';
  /** A search of a very large ledger takes hours. */
  protected readonly graceMs = 6 * HOUR_MS;
}
