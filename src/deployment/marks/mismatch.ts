import { StartupError } from '#runtime';
import { isLostUnmarked } from '../../migrations/index.js';
import type { DeploymentStoreRow } from './store-row.js';
import type { Inspection, Store } from './store.js';

/** What the database knows of its deployment. */
export interface Deployment {
  readonly id: string;
  /** By name. Empty until the first migration has ended. */
  readonly stores: ReadonlyMap<string, DeploymentStoreRow>;
}

export interface Mismatch {
  readonly store: Store;
  /** A `foreign` store is another deployment's. A `lost` one has lost its data. A `missing` one has yet to be created. */
  readonly kind: 'foreign' | 'lost' | 'missing';
}

/** Whether an unmarked store's sample is empty, or names a campaign of this database. */
export type Contents = 'empty' | 'known' | 'unknown';

export const RUN_MIGRATE = 'Run `endcap migrate` first.';

/** What keeps `serve` from using a store, if anything. It creates and marks none. */
export function mismatchAtStart(
  store: Store,
  { exists, mark }: Inspection,
  deployment: Deployment,
): Mismatch | undefined {
  if (mark !== undefined) return mark === deployment.id ? undefined : { store, kind: 'foreign' };
  if (store.role === 'lasting') return { store, kind: 'lost' };
  return exists ? undefined : { store, kind: 'missing' };
}

/** What keeps `migrate` from creating and marking a store, if anything. */
export function mismatchAtMigration(
  store: Store,
  { exists, mark }: Inspection,
  contents: Contents,
  deployment: Deployment,
): Mismatch | undefined {
  if (mark !== undefined) return mark === deployment.id ? undefined : { store, kind: 'foreign' };
  if (store.role !== 'lasting')
    return deployment.stores.size === 0 && contents !== 'empty' ? { store, kind: 'foreign' } : undefined;
  if (contents === 'unknown') return { store, kind: 'foreign' };
  const state = deployment.stores.get(store.name)?.state;
  const isLost = state === 'marked' || isLostUnmarked(state, exists, contents === 'empty');
  return isLost ? { store, kind: 'lost' } : undefined;
}

/** A table and its restored copy have the same mark, so only the database can say which one is in use. */
export function assertRecordedPrefix({ stores }: Deployment, prefix: string): void {
  const other = stores.values().find((row) => row.prefix !== null && row.prefix !== prefix);
  if (other === undefined) return;
  throw new StartupError(
    `ENDCAP_RESOURCE_PREFIX: this database's DynamoDB tables have the prefix "${other.prefix}", not "${prefix}". Correct it, or run \`endcap migrate\` if the tables have been restored under the new one.`,
  );
}

/** Names each store, and the ways out. */
export function describeMismatches(mismatches: readonly Mismatch[]): string {
  const groups = Map.groupBy(mismatches, ({ kind, store }) => `${kind} ${store.setting}`);
  return [...groups.values()].map(describeGroup).join('\n');
}

function describeGroup(group: readonly Mismatch[]): string {
  const [{ kind, store }] = group as [Mismatch];
  const labels = group.map((mismatch) => mismatch.store.label).join(', ');
  const names = group.map((mismatch) => `'${mismatch.store.name}'`).join(', ');
  const { setting } = store;
  switch (kind) {
    case 'foreign':
      return `${setting}: a deployment with another database has used ${labels}. Set ENDCAP_DATABASE_URL to that deployment's database, or ${setting} to this one's own value. A new deployment needs a value that none has used.`;
    case 'lost':
      return `${setting}: this deployment's data is missing from ${labels}. Correct ${setting}, or restore a backup there. To give that data up for good, run the SQL statement "DELETE FROM deployment_stores WHERE name IN (${names})", and then \`endcap migrate\`.`;
    case 'missing':
      return `${setting}: cannot find ${labels}. ${RUN_MIGRATE}`;
  }
}
