import { bitAt, newBitmap, setBit } from './bitmap.js';
import { BLOCK_ROWS, type Block, openEach } from './block-file.js';
import { type GroupedBlock, Grouper, type Grouping, type Range, rangeIn, rowsWithin } from './grouping.js';
import { type PairSet, newPairSet, pairSetBytes } from './pair-sets.js';
import { writeSums } from './sum.js';

export interface DistinctTask {
  readonly paths: readonly string[];
  readonly grouping: Grouping;
  readonly id: 'session' | 'user';
  /** Tasks share out the ids. No id is in two of them, so their counts add up. */
  readonly task: number;
  readonly tasks: number;
  /** It takes as many passes over its ids as this needs. */
  readonly memoryBytes: number;
  /** Gets `grp` and `ids`. */
  readonly output: string;
}

const TABLES = ['events', 'campaigns'];
const MAX_CACHED_RANGES = 4;

const idColumn = new Int32Array(BLOCK_ROWS);
const pairGroups = new Int32Array(BLOCK_ROWS + 1);
const pairIds = new Int32Array(BLOCK_ROWS + 1);

/**
 * Counts the distinct sessions or users of each group. A file's rows are sorted by session, so to count a group's
 * sessions it is enough to remember the last one seen for that group. Sessions that are in several files, and users,
 * have to be remembered in full.
 */
export function countDistinct({ paths, grouping, id, task, tasks, memoryBytes, output }: DistinctTask): void {
  const grouper = new Grouper(grouping);
  const counts = new Int32Array(grouping.groups);
  const blocks = blocksOf(paths, 'events');
  const own = id === 'session' ? shareByRows(blocks, task, tasks) : split(idRange(blocks, id), tasks)[task]!;
  const spanning = id === 'session' ? spanningSessions(paths, own) : undefined;
  const eventsPerVisit = total(blocks, 'visit') / total(blocks, 'session');
  const isOfCampaigns = grouping.lookups.some(({ column }) => column === 'campaign');
  const rows = isOfCampaigns ? total(blocksOf(paths, 'campaigns'), 'user') : total(blocks, 'visit');
  const pairs = spanning ? Math.min(rows, spanning.visits * eventsPerVisit) : rows / tasks;
  const passes = Math.ceil(pairSetBytes(grouping.groups, sizeOf(own), pairs) / memoryBytes) || 1;
  for (const range of split(own, passes)) {
    const remembered = newPairSet(grouping.groups, sizeOf(range), pairs / passes, memoryBytes);
    const lastIds = new Int32Array(grouping.groups).fill(-1);
    for (const file of openEach(paths)) {
      for (const [block, group] of grouper.blocks(file, TABLES, true)) {
        if (!overlaps(block[id]!, range)) continue;
        const ids = file.read(block[id]!, idColumn);
        // A few returning sessions bring many blocks into the range, so only their own rows are grouped.
        const wanted = id === 'session' ? rowsWithin(ids, range) : undefined;
        const length = selectPairs(group(wanted), wanted?.from ?? 0, range);
        if (spanning)
          countSessions(length, spanning.bitmap, range.min - own.min, lastIds, counts, remembered);
        else remembered.add(pairGroups, pairIds, length);
      }
    }
    remembered.count(counts);
  }
  writeSums(output, ['ids'], [counts]);
}

/**
 * Fills `pairGroups` and `pairIds` from the rows that have a group, and an id in the range, and answers how many those
 * are. Ids are counted from the range's first. The loop has no branch for the processor to mispredict.
 */
function selectPairs({ groups, visits }: GroupedBlock, firstRow: number, { min, max }: Range): number {
  const first = min | 0;
  const last = (max - min) | 0;
  let length = 0;
  for (let row = 0; row < groups.length; row++) {
    const group = groups[row]!;
    const id = (idColumn[visits === undefined ? (firstRow + row) | 0 : visits[row]!]! - first) | 0;
    pairGroups[length] = group;
    pairIds[length] = id;
    length = (length + (~(group | id | (last - id)) >>> 31)) | 0;
  }
  return length;
}

function countSessions(
  length: number,
  spanning: Int32Array,
  offset: number,
  lastIds: Int32Array,
  counts: Int32Array,
  remembered: PairSet,
): void {
  let kept = 0;
  for (let row = 0; row < length; row++) {
    const group = pairGroups[row]!;
    const id = pairIds[row]!;
    if (lastIds[group] === id) continue;
    lastIds[group] = id;
    if (bitAt(spanning, (id + offset) | 0) === 0) {
      counts[group]!++;
    } else {
      pairGroups[kept] = group;
      pairIds[kept++] = id;
    }
  }
  remembered.add(pairGroups, pairIds, kept);
}

interface SpanningSessions {
  /** A bit for each session, counted from the range's first. */
  readonly bitmap: Int32Array;
  /** About how many visits they have. */
  readonly visits: number;
}

/** Worth keeping, since the panels of a dashboard all ask about the same files. */
const spanningCache = new Map<string, SpanningSessions>();

/** The sessions of the range that are in more than one file. */
function spanningSessions(paths: readonly string[], range: Range): SpanningSessions {
  const key = JSON.stringify([range, paths]);
  const cached = spanningCache.get(key);
  if (cached) return cached;
  const [seen, bitmap] = [newBitmap(sizeOf(range)), newBitmap(sizeOf(range))];
  let repeats = 0;
  for (const file of openEach(paths)) {
    let previous = 0;
    for (const { session } of file.blocks('events')) {
      if (overlaps(session!, range))
        repeats += markRepeats(file.read(session!, idColumn), previous, range, seen, bitmap);
      previous = session!.max;
    }
  }
  const found = { bitmap, visits: 2 * repeats };
  if (spanningCache.size >= MAX_CACHED_RANGES) spanningCache.clear();
  spanningCache.set(key, found);
  return found;
}

function markRepeats(
  sorted: Int32Array,
  before: number,
  { min, max }: Range,
  seen: Int32Array,
  repeated: Int32Array,
): number {
  let repeats = 0;
  for (let row = 0, previous = before; row < sorted.length; row++) {
    const id = sorted[row]!;
    if (id < min || id > max) continue;
    if ((setBit(seen, id - min) | Number(id === previous)) === 0) {
      setBit(repeated, id - min);
      repeats++;
    }
    previous = id;
  }
  return repeats;
}

function blocksOf(paths: readonly string[], table: string): Block[] {
  return Array.from(openEach(paths), (file) => file.blocks(table)).flat();
}

/** The range of the ids in the blocks, without number 0, which stands for no id. */
function idRange(blocks: readonly Block[], id: string): Range {
  const { min, max } = rangeIn(blocks, id);
  return max < 1 ? { min: 1, max: 0 } : { min: Math.max(1, min), max };
}

/** One task's range of sessions, such that all tasks get about as many events. Sessions are numbered by time, so a range is in few blocks. */
function shareByRows(blocks: readonly Block[], task: number, tasks: number): Range {
  const all = idRange(blocks, 'session');
  const events = total(blocks, 'visit');
  const byLast = blocks.toSorted((first, second) => first.session!.max - second.session!.max);
  const lastOf = (share: number): number => {
    let sum = 0;
    const last = byLast.find((block) => (sum += block.visit!.length) * tasks >= events * share);
    return share === 0 || last === undefined ? all.min - 1 : last.session!.max;
  };
  return { min: lastOf(task) + 1, max: lastOf(task + 1) };
}

function split(range: Range, shares: number): Range[] {
  const start = (share: number): number => range.min + Math.floor((sizeOf(range) * share) / shares);
  return Array.from({ length: shares }, (_, share) => ({ min: start(share), max: start(share + 1) - 1 }));
}

function sizeOf({ min, max }: Range): number {
  return max - min + 1;
}

function overlaps(first: Range, second: Range): boolean {
  return Math.max(first.min, second.min) <= Math.min(first.max, second.max);
}

function total(blocks: readonly Block[], column: string): number {
  return blocks.reduce((sum, block) => sum + block[column]!.length, 0);
}
