import type { EntityManager } from 'typeorm';
import { unfinishedJobIds, unfinishedJobsOfKind } from '#jobs';
import { findAllIn } from '#sql';
import { importIdOf } from './audience-files.js';
import { AUDIENCE_SWEEPS } from './audience-import.js';
import { AudienceVersionRow } from './audience-rows.js';
import { type Layer, type StoredChanges, changesLayer, layersOf } from './layers.js';

/** The input of a job that deletes a version's rows from the targeting table. */
export interface Sweep extends StoredChanges {
  /** The list's key, also where that is a segment's. */
  readonly campaignId: string;
  /**
   * `superseded` deletes the rows that this version replaced, and those of the users that it removed. `own` deletes
   * the rows that it wrote and its files, and `none` its files alone.
   */
  readonly rows: 'superseded' | 'own' | 'none';
}

/** The files that sweeps have yet to read. Their versions may be gone already. */
export async function filesBeingSwept(db: EntityManager): Promise<Layer[]> {
  const sweeps = (await unfinishedJobsOfKind(db, AUDIENCE_SWEEPS)).map(({ input }) => input as Sweep);
  return sweeps.filter(({ rows }) => rows !== 'none').map(changesLayer);
}

/**
 * Those of the keys that an import, a version or a sweep needs. They are read in that order, in which a file passes
 * from one to the next, so that none is missed on its way.
 */
export async function filesInUse(db: EntityManager, keys: readonly string[]): Promise<string[]> {
  const importIds = keys.map(importIdOf);
  const running = new Set(await unfinishedJobIds(db, importIds));
  const versions = await findAllIn(db, AudienceVersionRow, 'importId', importIds);
  const layers = new Set(
    [...versions.flatMap(layersOf), ...(await filesBeingSwept(db))].map(({ key }) => key),
  );
  return keys.filter((key) => running.has(importIdOf(key)) || layers.has(key));
}
