import type { EntityManager } from 'typeorm';
import { findJobs, unfinishedJobsOfKind } from '#jobs';
import { findAllIn } from '#sql';
import { importIdOf, mergedKey } from './audience-files.js';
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
  /** For a rebuilt version, the size of its merged file. */
  readonly rebuiltBytes?: number;
}

/** The file that names the rows to delete. */
export function sweptLayer(sweep: Sweep): Layer {
  const { rebuiltBytes: bytes } = sweep;
  return bytes === undefined ? changesLayer(sweep) : { key: mergedKey(sweep), bytes, base: 0 };
}

/** The sweeps that have yet to read their files. Their versions may be gone already. */
export async function unfinishedSweeps(db: EntityManager): Promise<Sweep[]> {
  const sweeps = (await unfinishedJobsOfKind(db, AUDIENCE_SWEEPS)).map(({ input }) => input as Sweep);
  return sweeps.filter(({ rows }) => rows !== 'none');
}

/**
 * Those of the keys that an import, a version or a sweep needs, each with the key of its list. The three are read in that
 * order, in which a file passes from one to the next, so that none is missed on its way.
 */
export async function listsUsing(db: EntityManager, keys: readonly string[]): Promise<Map<string, string>> {
  const importIds = keys.map(importIdOf);
  const running = (await findJobs(db, importIds)).filter(({ finishedAt }) => finishedAt === null);
  const byImport = new Map(running.map(({ id, lane }) => [id, lane]));
  const byKey = new Map<string, string>();
  for (const version of await findAllIn(db, AudienceVersionRow, 'importId', importIds))
    for (const { key } of layersOf(version)) byKey.set(key, version.listKey);
  for (const sweep of await unfinishedSweeps(db)) byKey.set(sweptLayer(sweep).key, sweep.campaignId);
  return new Map(
    keys.flatMap((key) => {
      const listKey = byImport.get(importIdOf(key)) ?? byKey.get(key);
      return listKey === undefined ? [] : [[key, listKey]];
    }),
  );
}
