import { randomInt } from 'node:crypto';
import {
  DeploymentRow,
  ROWS_PER_STATEMENT,
  type Sql,
  currentValue,
  deploymentId,
  insertIfAbsent,
} from '#sql';
import type { Contents, Deployment } from './mismatch.js';
import { listTables } from './sql-tables.js';
import { DeploymentStoreRow } from './store-row.js';
import type { Sample, Store } from './store.js';

/** A deployment has this row if it began on version 0.1.0, which marked no data folder. */
export const UNMARKED_FOLDERS = 'data-folders';

/** What version 0.1.0 had, and did not record. */
const UNRECORDED_STORES: readonly DeploymentStoreRow[] = [
  { name: 'storage', state: 'marked', prefix: null },
  ...['table:targeting', 'table:budgets', 'table:claims', 'table:stock', UNMARKED_FOLDERS].map(
    (name) => ({ name, state: 'unmarked', prefix: null }) as const,
  ),
];

/** Gives the deployment an id, if it has none yet. */
export function loadDeployment(sql: Sql): Promise<Deployment> {
  return sql.run(async (db) => {
    await insertIfAbsent(db, DeploymentRow, [{ singleton: 1, id: randomInt(1, 2 ** 47) }]);
    const rows = await db.find(DeploymentStoreRow);
    return { id: String(await deploymentId(db)), stores: new Map(rows.map((row) => [row.name, row])) };
  });
}

/** Of a database that any release has migrated, which it leaves as it is. Undefined if there is none. */
export async function findDeployment(sql: Sql): Promise<Deployment | undefined> {
  const tables = await listTables(sql);
  if (!tables.includes('counters')) return undefined;
  return sql.run(async (db) => {
    const id = await (tables.includes('deployment') ? deploymentId(db) : currentValue(db, 'deployment'));
    const rows = tables.includes('deployment_stores') ? await db.find(DeploymentStoreRow) : UNRECORDED_STORES;
    return id ? { id: String(id), stores: new Map(rows.map((row) => [row.name, row])) } : undefined;
  });
}

export async function recordMarked(
  sql: Sql,
  stores: readonly Store[],
  resourcePrefix: string,
): Promise<void> {
  const rows = stores.map(({ name, setting }): DeploymentStoreRow => ({
    name,
    state: 'marked',
    prefix: setting === 'ENDCAP_RESOURCE_PREFIX' ? resourcePrefix : null,
  }));
  await sql.run((db) => db.upsert(DeploymentStoreRow, rows, ['name']));
}

/** A campaign's row is never deleted, so a store of this deployment names no campaign that the database lacks. */
export async function judgeContents(sql: Sql, { isEmpty, campaignIds }: Sample): Promise<Contents> {
  if (isEmpty) return 'empty';
  const ids = campaignIds.slice(0, ROWS_PER_STATEMENT);
  if (ids.length === 0) return 'unknown';
  const known = await sql.run((db) =>
    db.query<unknown[]>(`SELECT id FROM campaigns WHERE id IN (${ids.map(() => '?').join(', ')})`, ids),
  );
  return known.length > 0 ? 'known' : 'unknown';
}
