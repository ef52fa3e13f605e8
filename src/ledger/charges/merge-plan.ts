import { FAN_IN, tierOf } from '#catalog';
import { chunkByWeight } from '#core';
import { ALL_HASHES, type ChargeFile, type HashRange, countCharges, splitRange } from './charge-file.js';

const SMALLEST_TIER_CHARGES = 1000;
const MAX_FILE_CHARGES = 500_000;
const MAX_MERGE = { maxWeight: 2 * FAN_IN * MAX_FILE_CHARGES, maxItems: 200 };

export interface Merge<File> {
  readonly inputs: readonly File[];
  readonly outputs: readonly HashRange[];
}

type Sized = Pick<ChargeFile, 'charges' | 'firstAt' | 'fromHash' | 'toHash'>;

/**
 * Files of one hash range and of like size are merged eight or more at a time, and a large result is split into eight
 * narrower ranges. So each merge is small, and the files that a look-up reads grow with the logarithm of the charges.
 */
export function planChargeMerges<File extends Sized>(files: readonly File[]): Merge<File>[] {
  const byTime = files.toSorted((first, second) => first.firstAt - second.firstAt);
  return [
    ...Map.groupBy(
      byTime,
      (file) => `${file.fromHash}-${file.toHash}-${tierOf(file.charges, SMALLEST_TIER_CHARGES)}`,
    ).values(),
  ]
    .flatMap((alike) => chunkByWeight(alike, ({ charges }) => charges, MAX_MERGE))
    .filter((inputs) => inputs.length >= FAN_IN || countCharges(inputs) > FAN_IN * MAX_FILE_CHARGES)
    .map((inputs) => ({
      inputs,
      outputs: splitRange(inputs[0] ?? ALL_HASHES, countCharges(inputs) > MAX_FILE_CHARGES ? FAN_IN : 1),
    }));
}
