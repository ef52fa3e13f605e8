// Release 0.1.0 marked no DynamoDB table and no data folder as its deployment's, and did not record which stores it had.
// The first `migrate` or start of a later release judges them by what they hold, and marks them. An export judges them
// without marking, since it changes nothing.
import type { Item } from '#aws';
import { ROWS_PER_STATEMENT, type Sql, currentValue } from '#sql';

/** `unmarked-filled` is an unmarked table that is known to have held items. */
export type UnmarkedState = 'unmarked' | 'unmarked-filled';

/** Migration 0003 gives a database of 0.1.0 a store of this name. */
const UNMARKED_FOLDERS = 'data-folders';

/** The stores of a database that has yet to have migration 0003. */
export const UNRECORDED_STORES = [
  { name: 'storage', state: 'marked', prefix: null },
  ...['table:targeting', 'table:budgets', 'table:claims', 'table:stock', UNMARKED_FOLDERS].map(
    (name) => ({ name, state: 'unmarked', prefix: null }) as const,
  ),
] as const;

/** The id of a database that has yet to have migration 0002, or 0. */
export function unrecordedDeploymentId(sql: Sql): Promise<number> {
  return sql.run((db) => currentValue(db, 'deployment'));
}

/** Whether a store that was never marked has lost what it is known to have had. */
export function isLostUnmarked(state: UnmarkedState | undefined, exists: boolean, isEmpty: boolean): boolean {
  return (state === 'unmarked' && !exists) || (state === 'unmarked-filled' && isEmpty);
}

/** Whether some items of an unmarked table are this database's. Budgets, claims, stock and targeting have a campaign in their keys. */
export function areOwnItems(sql: Sql, items: readonly Item[]): Promise<boolean> {
  return namesOwnCampaign(
    sql,
    items.flatMap(({ campaignId, shardId, c }) => (campaignId ?? shardId ?? c)?.S?.split('#', 1) ?? []),
  );
}

/** Whether the journal in an unmarked data folder, which has spend of these campaigns, is this database's. */
export async function isOwnUnmarkedJournal(
  sql: Sql,
  recordedStores: ReadonlyMap<string, unknown>,
  campaignIds: readonly string[],
): Promise<boolean> {
  return recordedStores.has(UNMARKED_FOLDERS) && namesOwnCampaign(sql, campaignIds);
}

/** A campaign's row is never deleted, so a store of this deployment names no campaign that the database lacks. */
async function namesOwnCampaign(sql: Sql, campaignIds: readonly string[]): Promise<boolean> {
  const ids = campaignIds.slice(0, ROWS_PER_STATEMENT);
  if (ids.length === 0) return false;
  const select = `SELECT id FROM campaigns WHERE id IN (${ids.map(() => '?').join(', ')})`;
  return (await sql.run((db) => db.query<unknown[]>(select, ids))).length > 0;
}
