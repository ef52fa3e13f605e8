import { randomInt } from 'node:crypto';
import { DeploymentRow, ROWS_PER_STATEMENT, type Sql, deploymentId, insertIfAbsent } from '#sql';
import type { Contents, Deployment } from './mismatch.js';
import { DeploymentStoreRow } from './store-row.js';
import type { Sample, Store } from './store.js';

/** Gives the deployment an id, if it has none yet. */
export function loadDeployment(sql: Sql): Promise<Deployment> {
  return sql.run(async (db) => {
    await insertIfAbsent(db, DeploymentRow, [{ singleton: 1, id: randomInt(1, 2 ** 47) }]);
    const rows = await db.find(DeploymentStoreRow);
    return { id: String(await deploymentId(db)), stores: new Map(rows.map((row) => [row.name, row])) };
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
