import { type EventFile, countEvents } from '../../events/index.js';
import type { Part } from './index-rows.js';

type Sized = Pick<EventFile, 'events'>;

/** Bounds what a merge or an erasure rewrites at once. */
const MAX_PART_ENTRIES = 2_000_000;

/** What an event costs a panel in an index, and when it is first indexed for that panel, against 1 in its file. */
const INDEXED_COST = 1 / 20;
const INDEXING_COST = 4;
/** Looking up their ids reads a share of the dictionaries. */
const EVENTS_THAT_READ_ALL_ENTRIES = 1_000_000;
const ENTRY_COST = 1 / 10;
const MAX_EVENTS_INDEXED_ON_DEMAND = 3_000_000;
/** Opening these takes about a second, however small they are. */
const MAX_DIRECT_FILES = 2000;
const INDEXED_FILE_COST = 1 / 4;

/** The newest of a dictionary's parts, where they are small beside the new entries. So an entry is rewritten a few times at most. */
export function partsToMerge<Some extends Pick<Part, 'entries'>>(
  parts: readonly Some[],
  newEntries: number,
): Some[] {
  let entries = newEntries;
  const kept = parts.findLastIndex((part) => {
    const isKept = part.entries > 2 * entries || entries + part.entries > MAX_PART_ENTRIES;
    entries += part.entries;
    return isKept;
  });
  return parts.slice(kept + 1);
}

export interface ReadingPlan {
  readonly usesIndex: boolean;
  /** Above 1, it is too much for a direct answer. */
  readonly work: number;
}

/** Whether the index or the event files answer sooner, and how much work that is. */
export function planReading(
  files: readonly Sized[],
  {
    unindexed,
    parts,
  }: { readonly unindexed: readonly Sized[]; readonly parts: readonly Pick<Part, 'entries'>[] },
  directEvents: number,
): ReadingPlan {
  const [events, missing] = [countEvents(files), countEvents(unindexed)];
  const plain = Math.max(events / directEvents, files.length / MAX_DIRECT_FILES);
  const entriesRead =
    parts.reduce((sum, { entries }) => sum + entries, 0) *
    Math.min(1, missing / EVENTS_THAT_READ_ALL_ENTRIES);
  const indexed = Math.max(
    ((events - missing) * INDEXED_COST + missing * INDEXING_COST + entriesRead * ENTRY_COST) / directEvents,
    ((files.length - unindexed.length) * INDEXED_FILE_COST + unindexed.length) / MAX_DIRECT_FILES,
  );
  const usesIndex =
    missing <= MAX_EVENTS_INDEXED_ON_DEMAND && missing * INDEXING_COST < events && indexed <= plain;
  return { usesIndex, work: usesIndex ? indexed : plain };
}
