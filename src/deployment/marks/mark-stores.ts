import { errorMessage } from '#core';
import { StartupError } from '#runtime';
import type { Sql } from '#sql';
import { areOwnItems } from '../../migrations/index.js';
import {
  type Contents,
  type Deployment,
  type Mismatch,
  describeMismatches,
  mismatchAtMigration,
  mismatchAtStart,
} from './mismatch.js';
import { recordMarked } from './records.js';
import type { StoreSet } from './store-set.js';
import type { Sample, Store } from './store.js';

/**
 * Creates and marks the stores, once all are known to be this deployment's or unused. It is safe to repeat, to race
 * and to kill: SQL records a store only after its mark is written, and `deployment` was read before any store.
 */
export async function markStores(stores: StoreSet, sql: Sql, deployment: Deployment): Promise<void> {
  await assertOwnStores(stores, sql, deployment);
  await refuseMismatches(stores.all, async (store) => {
    await store.createAndMark(deployment.id);
    // Another deployment's migration may have come first.
    return mismatchAtStart(store, await store.inspect(), deployment);
  });
  await recordMarked(sql, stores.lasting, stores.prefix);
}

/** Rejects unless each store is this deployment's or unused. It changes nothing. */
export function assertOwnStores(stores: StoreSet, sql: Sql, deployment: Deployment): Promise<void> {
  return refuseMismatches(stores.all, async (store) => {
    // Contents first: a racing migration marks a store before anything enters it, so new contents come with their mark.
    const sample = await store.sample();
    const inspection = await store.inspect();
    return mismatchAtMigration(store, inspection, await judgeContents(sql, sample), deployment);
  });
}

/** Works on all the stores at once. A failure names its store and setting. */
export function mapStores<Result>(
  stores: readonly Store[],
  work: (store: Store) => Promise<Result>,
): Promise<Result[]> {
  return Promise.all(
    stores.map((store) =>
      work(store).catch((error: unknown) => {
        throw new StartupError(`${store.setting}: cannot use ${store.label}: ${errorMessage(error)}`);
      }),
    ),
  );
}

async function judgeContents(sql: Sql, { isEmpty, items }: Sample): Promise<Contents> {
  if (isEmpty) return 'empty';
  return (await areOwnItems(sql, items)) ? 'known' : 'unknown';
}

async function refuseMismatches(
  stores: readonly Store[],
  check: (store: Store) => Promise<Mismatch | undefined>,
): Promise<void> {
  const mismatches = (await mapStores(stores, check)).filter((found) => found !== undefined);
  if (mismatches.length > 0) throw new StartupError(describeMismatches(mismatches));
}
