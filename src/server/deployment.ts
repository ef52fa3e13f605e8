import { randomInt } from 'node:crypto';
import { DeploymentRow, type Sql, deploymentId, insertIfAbsent } from '#sql';
import { DEPLOYMENT_KEY, type FileStore, isMissingFile } from '#storage';

/** Marks the storage as this database's, unless another has done so first. */
export async function markStorage(sql: Sql, files: FileStore): Promise<void> {
  const id = await sql.run(async (db) => {
    await insertIfAbsent(db, DeploymentRow, [{ singleton: 1, id: randomInt(1, 2 ** 47) }]);
    return deploymentId(db);
  });
  await files.readText(DEPLOYMENT_KEY).catch((error: unknown) => {
    if (!isMissingFile(error)) throw error;
    return files.writeText(DEPLOYMENT_KEY, String(id));
  });
}
