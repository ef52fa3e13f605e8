import { compareCodePoints } from '#core';
import { type AudienceLine, chunkCount, readChunk } from './audience-files.js';
import type { Layer } from './layers.js';
import type { ListFiles } from './list-files.js';

/** What a merge holds of its layers at a time: of all together, and of each. */
const MERGE_BYTES = { all: 4 * 2 ** 20, least: 8 * 1024, most: 512 * 1024 };

const MAX_READS_AT_ONCE = 32;

type Lines = AsyncGenerator<readonly AudienceLine[], void>;

/** Each user's newest line, in the order of their ids and in batches. */
export function mergeLayers(files: ListFiles, layers: readonly Layer[]): Lines {
  const share = Math.floor(MERGE_BYTES.all / layers.length);
  const chunkBytes = Math.max(MERGE_BYTES.least, Math.min(MERGE_BYTES.most, share));
  async function* merged(stack: readonly Layer[]): Lines {
    const [only] = stack;
    const half = Math.floor(stack.length / 2);
    if (half > 0) yield* overlay(merged(stack.slice(0, half)), merged(stack.slice(half)));
    else if (only !== undefined) yield* readLayer(files, only, chunkBytes);
  }
  return merged(layers);
}

/** Whether looking for so many users reads less than the whole layer does. */
export function isWorthSearching({ bytes }: Layer, users: number): boolean {
  const chunks = chunkCount(bytes);
  return users * Math.log2(chunks + 1) < chunks;
}

/** The lines of some users, by a binary search of the layer's chunks. */
export function searchLayer(
  files: ListFiles,
  layer: Layer,
  userIds: readonly string[],
): Promise<AudienceLine[]> {
  async function search(ids: readonly string[], from: number, to: number): Promise<AudienceLine[]> {
    if (ids.length === 0 || from >= to) return [];
    const middle = Math.floor((from + to) / 2);
    const lines = await readChunk(files, layer, middle);
    const [first, last] = [lines[0], lines.at(-1)];
    // A chunk may hold nothing but the end of a line, or erased ones, and then rules out neither side.
    const lower = ids.filter((id) => first === undefined || compareCodePoints(id, first.userId) < 0);
    const higher = ids.filter((id) => last === undefined || compareCodePoints(id, last.userId) > 0);
    const searchingLower = search(lower, from, middle);
    if (ids.length > MAX_READS_AT_ONCE) await searchingLower;
    const [before, after] = await Promise.all([searchingLower, search(higher, middle + 1, to)]);
    const wanted = new Set(ids);
    return [...before, ...lines.filter(({ userId }) => wanted.has(userId)), ...after];
  }
  return search(userIds, 0, chunkCount(layer.bytes));
}

/** By ranges, so that a slow download holds no connection to the storage. */
async function* readLayer(files: ListFiles, layer: Layer, chunkBytes: number): Lines {
  const { bytes, version } = layer;
  for (let number = 0; number < chunkCount(bytes, chunkBytes); number++) {
    const lines = await readChunk(files, layer, number, chunkBytes);
    yield version === undefined ? lines : lines.map(({ member, userId }) => ({ member, version, userId }));
  }
}

async function* overlay(older: Lines, newer: Lines): Lines {
  let below = (await older.next()).value;
  let above = (await newer.next()).value;
  let [belowAt, aboveAt] = [0, 0];
  while (below && above) {
    const batch: AudienceLine[] = [];
    for (let old, recent; (old = below[belowAt]) && (recent = above[aboveAt]);) {
      const order = compareCodePoints(old.userId, recent.userId);
      batch.push(order < 0 ? old : recent);
      if (order <= 0) belowAt++;
      if (order >= 0) aboveAt++;
    }
    yield batch;
    if (belowAt === below.length) [below, belowAt] = [(await older.next()).value, 0];
    if (aboveAt === above.length) [above, aboveAt] = [(await newer.next()).value, 0];
  }
  if (below) yield below.slice(belowAt);
  if (above) yield above.slice(aboveAt);
  yield* below ? older : newer;
}
