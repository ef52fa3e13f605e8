import { FAN_IN, tierOf } from '#catalog';
import { chunkByWeight } from '#core';
import type { EventFile } from './file-rows.js';

/** Keeps one merge to a few seconds, and lets a check for a spend's id skip most of a busy day by time. */
export const MAX_FILE_EVENTS = 2_000_000;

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
    : [...Map.groupBy(small, ({ events }) => tierOf(events, SMALLEST_TIER_EVENTS)).values()].filter(
        (tier) => tier.length >= FAN_IN,
      );
  return tiers.flatMap(pack).filter((group) => group.length > 1);
}

function pack<File extends Sized>(files: readonly File[]): File[][] {
  return chunkByWeight(files, ({ events }) => events, { maxWeight: MAX_FILE_EVENTS, maxItems: MAX_INPUTS });
}
