import { type VersionFiles, changesKey, mergedKey } from './audience-files.js';
import type { AudienceVersionRow } from './audience-rows.js';
import type { ListFile } from './list-files.js';

/** A merged file is worth writing once it replaces so many layers. */
const LAYERS_PER_MERGE = 8;
/** A layer is merged into a merged file only when those above it have grown to this share of its size. */
const GROWTH_SHARE = 0.5;
const NEGLIGIBLE_BYTES = 4096;
const MAX_LAYERS = 32;

/**
 * A file that tells what has changed after the version `base`. A list is a stack of them, oldest first, in which a
 * user's line in the newest layer that has one decides.
 */
export interface Layer extends ListFile {
  readonly base: number;
  /** The version of all its lines. In a merged file each line has its own. */
  readonly version?: number;
}

export type StoredChanges = VersionFiles & Pick<AudienceVersionRow, 'version' | 'changesBytes'>;

export function changesLayer(changes: StoredChanges): Layer {
  const { version, changesBytes } = changes;
  return { key: changesKey(changes), bytes: changesBytes, base: version - 1, version };
}

export function topLayer(row: AudienceVersionRow): Layer {
  const { mergedBase: base, mergedBytes: bytes } = row;
  return base === null || bytes === null ? changesLayer(row) : { key: mergedKey(row), bytes, base };
}

/** The one or two files of a version. */
export function layersOf(row: AudienceVersionRow): Layer[] {
  return row.mergedBase === null ? [changesLayer(row)] : [changesLayer(row), topLayer(row)];
}

/**
 * The newest layers, if it is time to merge them into one file, and otherwise none. As in a log-structured merge tree,
 * a line is copied only a logarithmic number of times, and a small change does not rewrite a large list.
 */
export function layersToMerge(layers: readonly Layer[]): readonly Layer[] {
  let start = layers.length;
  let bytes = 0;
  for (const layer of layers.toReversed()) {
    const isTooLarge = layer.bytes > NEGLIGIBLE_BYTES && bytes < layer.bytes * GROWTH_SHARE;
    if (isTooLarge && start < layers.length && start < MAX_LAYERS - LAYERS_PER_MERGE) break;
    bytes += layer.bytes;
    start--;
  }
  return layers.length - start >= LAYERS_PER_MERGE ? layers.slice(start) : [];
}
