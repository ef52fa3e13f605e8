import { randomInt } from 'node:crypto';
import { DeploymentRow, type Sql, deploymentId, insertIfAbsent } from '#sql';
import { UNRECORDED_STORES, unrecordedDeploymentId } from '../../migrations/index.js';
import type { Deployment } from './mismatch.js';
import { listTables } from './sql-tables.js';
import { DeploymentStoreRow } from './store-row.js';
import type { Store } from './store.js';

/** Gives the deployment an id, if it has none yet. */
export function loadDeployment(sql: Sql): Promise<Deployment> {
  return sql.run(async (db) => {
    await insertIfAbsent(db, DeploymentRow, [{ singleton: 1, id: randomInt(1, 2 ** 47) }]);
    const rows = await db.find(DeploymentStoreRow);
    return { id: String(await deploymentId(db)), stores: new Map(rows.map((row) => [row.name, row])) };
  });
}

/** Reads the deployment of a database at any release's migrations, and changes nothing. Undefined if it has none. */
export async function findDeployment(sql: Sql): Promise<Deployment | undefined> {
  const tables = await listTables(sql);
  if (!tables.includes('counters')) return undefined;
  const id = await (tables.includes('deployment') ? sql.run(deploymentId) : unrecordedDeploymentId(sql));
  const rows = tables.includes('deployment_stores')
    ? await sql.run((db) => db.find(DeploymentStoreRow))
    : UNRECORDED_STORES;
  return id ? { id: String(id), stores: new Map(rows.map((row) => [row.name, row])) } : undefined;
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
