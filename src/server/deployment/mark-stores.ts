import { errorMessage } from '#core';
import { StartupError } from '#runtime';
import type { Sql } from '#sql';
import {
  type Deployment,
  type Mismatch,
  describeMismatches,
  mismatchAtMigration,
  mismatchAtStart,
} from './mismatch.js';
import { judgeContents, recordMarked } from './records.js';
import type { StoreSet } from './store-set.js';
import type { Store } from './store.js';

/**
 * Creates and marks the stores, once all are known to be this deployment's or unused. It is safe to repeat, to race
 * and to kill: SQL records a store only after its mark is written, and `deployment` was read before any store.
 */
export async function markStores(stores: StoreSet, sql: Sql, deployment: Deployment): Promise<void> {
  await refuseMismatches(stores.all, async (store) => {
    // In this order, so that whatever a racing migration has let into the store comes with its mark.
    const sample = await store.sample();
    const inspection = await store.inspect();
    return mismatchAtMigration(store, inspection, await judgeContents(sql, sample), deployment);
  });
  await refuseMismatches(stores.all, async (store) => {
    await store.createAndMark(deployment.id);
    // Another deployment's migration may have come first.
    return mismatchAtStart(store, await store.inspect(), deployment);
  });
  await recordMarked(sql, stores.lasting, stores.prefix);
}

async function refuseMismatches(
  stores: readonly Store[],
  check: (store: Store) => Promise<Mismatch | undefined>,
): Promise<void> {
  const checkByName = (store: Store): Promise<Mismatch | undefined> =>
    check(store).catch((error: unknown) => {
      throw new StartupError(`${store.setting}: cannot use ${store.label}: ${errorMessage(error)}`);
    });
  const mismatches = (await Promise.all(stores.map(checkByName))).filter((found) => found !== undefined);
  if (mismatches.length > 0) throw new StartupError(describeMismatches(mismatches));
}
