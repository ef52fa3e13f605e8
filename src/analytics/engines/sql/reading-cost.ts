import { type EventFile, countEvents } from '../../../events/index.js';
import type { DictionaryFile } from '../../event-index/index-rows.js';
import type { Label } from '../../event-index/layout.js';
import { SLOT_MS } from '../../panels/buckets.js';
import type { FileTimes } from '../../panels/period.js';

// How much work a panel is from each source, as a share of what a direct answer may take.
// The costs are in events read from their files, of which a direct answer may read `directEvents`.

type Sized = Pick<EventFile, 'events'>;
type SizedDictionary = Pick<DictionaryFile, 'dictionary' | 'valueCount'>;

interface SizedIndex {
  readonly unindexed: readonly Sized[];
  readonly cut?: { readonly files: readonly (Sized & FileTimes)[] } | undefined;
  readonly dictionaryFiles: readonly SizedDictionary[];
}

/** Opening these takes about a second, however small they are. */
const MAX_DIRECT_FILES = 2000;
const INDEXED_FILE_COST = 1 / 4;
const INDEXED_EVENT_COST = 1 / 20;

/** An event that has no index yet is indexed by the panel. */
const INDEXING_COST = 4;
const MAX_EVENTS_INDEXED_ON_DEMAND = 3_000_000;
/** To number its values, the panel searches the hashes of every dictionary, and reads a share of the values. */
const SEARCHED_HASH_COST = 1 / 200;
const SEARCHED_VALUE_COST = 1 / 10;
const EVENTS_THAT_SEARCH_ALL_VALUES = 1_000_000;

/** A panel reads all of each dictionary that it filters or groups by. */
const READ_VALUE_COST = 1;
/** Dictionaries that cost less than this are not worth avoiding. */
const SMALL_COST = 1000;

export function workOfFiles(files: readonly Sized[], directEvents: number): number {
  return Math.max(countEvents(files) / directEvents, files.length / MAX_DIRECT_FILES);
}

/**
 * Infinite where the index declines. Its dictionaries hold the values of all time, so it declines a period that has
 * fewer events than those would cost: a panel then never pays much for what happened outside its period.
 */
export function workOfIndex(
  files: readonly Sized[],
  { unindexed, cut, dictionaryFiles }: SizedIndex,
  labels: readonly Label[],
  directEvents: number,
): number {
  const [events, missing] = [countEvents(files), countEvents(unindexed) + eventsInOneSlot(cut?.files ?? [])];
  if (missing > MAX_EVENTS_INDEXED_ON_DEMAND || missing * INDEXING_COST >= events) return Infinity;

  const read = countValues(
    dictionaryFiles.filter(({ dictionary }) => labels.some((label) => label === dictionary)),
  );
  const searched = missing === 0 ? 0 : countValues(dictionaryFiles);
  if (read * READ_VALUE_COST + searched * SEARCHED_HASH_COST > events + SMALL_COST) return Infinity;

  const indexing =
    missing * INDEXING_COST +
    searched * Math.min(1, missing / EVENTS_THAT_SEARCH_ALL_VALUES) * SEARCHED_VALUE_COST;
  return Math.max(
    ((events - missing) * INDEXED_EVENT_COST + indexing) / directEvents,
    ((files.length - unindexed.length) * INDEXED_FILE_COST + unindexed.length) / MAX_DIRECT_FILES,
  );
}

/** If each file's events are spread evenly over its time. */
function eventsInOneSlot(files: readonly (Sized & FileTimes)[]): number {
  return files.reduce(
    (sum, { events, firstAt, lastAt }) => sum + (events * SLOT_MS) / Math.max(SLOT_MS, lastAt - firstAt),
    0,
  );
}

function countValues(files: readonly SizedDictionary[]): number {
  return files.reduce((sum, { valueCount }) => sum + valueCount, 0);
}
