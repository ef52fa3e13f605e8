import { chunkByWeight } from '#core';
import type { EventFile } from './file-rows.js';

/** Keeps one merge to a few seconds, and lets a check for a spend's id skip most of a busy day by time. */
export const MAX_FILE_EVENTS = 2_000_000;

const FAN_IN = 8;
const SMALLEST_TIER_EVENTS = 2000;
const MAX_INPUTS = 200;

type Sized = Pick<EventFile, 'events' | 'firstAt'>;

/**
 * The groups of one day's files to merge. While a day takes batches, only files of like size are merged, eight or
 * more at a time, so that an event is rewritten a few times at most. A quiet day becomes as few files as it can.
 */
export function planMerges<File extends Sized>(files: readonly File[], quiet: boolean): File[][] {
  const byTime = files.toSorted((first, second) => first.firstAt - second.firstAt);
  const small = byTime.filter(({ events }) => events <= MAX_FILE_EVENTS / 2);
  const tiers = quiet
    ? [small]
    : [...Map.groupBy(small, tierOf).values()].filter((tier) => tier.length >= FAN_IN);
  return tiers.flatMap(pack).filter((group) => group.length > 1);
}

function tierOf({ events }: Sized): number {
  return Math.max(0, Math.ceil(Math.log(events / SMALLEST_TIER_EVENTS) / Math.log(FAN_IN)));
}

function pack<File extends Sized>(files: readonly File[]): File[][] {
  return chunkByWeight(files, ({ events }) => events, { maxWeight: MAX_FILE_EVENTS, maxItems: MAX_INPUTS });
}
