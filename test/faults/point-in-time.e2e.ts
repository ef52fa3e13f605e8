// Rehearses "Restoring from the stores' backups" in docs/backup.md, step by step. The stand-ins keep no history, so
// copies that are made at one moment take the place of Aurora's backups, DynamoDB's recovery and S3's versions.
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { Api } from '../support/api.ts';
import { eventually, until } from '../support/eventually.ts';
import { copyTable, freshName, freshStoresOn, tablesOf } from '../support/fresh-stores.ts';
import { agreeOn } from '../support/money.ts';
import { MYSQL_URL, useStack } from '../support/stack.ts';
import { placesHolding } from '../support/stored-text.ts';

const ERASED_USER = 'household-2208';

const stack = useStack({ s3: false });
const { freshDatabase, freshPrefix } = freshStoresOn(stack);

async function copyDatabase(from, to) {
  const [source, target] = [from, to].map((url) => new URL(url).pathname);
  if (!MYSQL_URL) return new Database(source).exec(`VACUUM INTO '${target}'`).close();
  for (const [table] of (await stack.sql('SHOW TABLES')).map(Object.values)) {
    await stack.sql(`CREATE TABLE ${target.slice(1)}.${table} LIKE ${table}`);
    await stack.sql(`INSERT INTO ${target.slice(1)}.${table} SELECT * FROM ${table}`);
  }
  return undefined;
}

/** Answers the settings of the restored database and tables, and the folder of the files as they were. */
async function backUp(instance) {
  const env = { ...(await freshDatabase()), ...freshPrefix() };
  const files = join(stack.folder, freshName());
  await stack.freeze(instance);
  await copyDatabase(stack.env.ENDCAP_DATABASE_URL, env.ENDCAP_DATABASE_URL);
  for (const name of await tablesOf(stack, stack.env))
    await copyTable(stack, name, name.replace(stack.env.ENDCAP_RESOURCE_PREFIX, env.ENDCAP_RESOURCE_PREFIX));
  cpSync(stack.filesFolder, files, { recursive: true });
  instance.child.process.kill('SIGCONT');
  return { env, files };
}

async function erase(api, userId) {
  const { id } = (await api.delete(`/v1/users/${userId}`).expect(202)).body;
  return () => api.untilErased({ id });
}

test("the manual's steps bring back a moment, and no cap, stock, revocation or erasure is undone", async () => {
  const api = await stack.serve({
    role: 'api',
    env: { ENDCAP_FLUSH_SECONDS: '60', ENDCAP_SPEND_DURABILITY: 'disk' },
  });
  const worker = await stack.serve({ role: 'worker' });
  await api.campaign('sale', { targeted: true, stock: 3, budget: { total: '100' } });
  await api.importList('sale', ['ann', 'bob', 'cat', 'dan', ERASED_USER]);
  const leaver = (await api.post('/v1/keys', { user: 'leaver', scopes: ['read'] }).expect(201)).body;
  const claim = (service, userId) => service.post('/v1/campaigns/sale/claims', { userId });
  await until(() => claim(api, 'ann').then(({ status }) => status === 201));
  await api.spendUntilDecided('sale', 'before', '10', ERASED_USER);
  await api.flush();
  await agreeOn(api, 'sale', '10');
  await worker.stop();
  await api.spendUntilDecided('sale', 'on-lease', '1');
  const backup = await backUp(api);

  await worker.start();
  await api.spendUntilDecided('sale', 'since', '60');
  await claim(api, 'bob').expect(201);
  await api.delete(`/v1/keys/${leaver.id}`).expect(204);
  await (
    await erase(api, ERASED_USER)
  )();

  // 1. Stop the traffic, note what the old stores say, and stop every instance.
  await api.flush();
  const noted = { ...(await api.budget('sale')), ...(await api.read('/v1/campaigns/sale/stock')) };
  expect(noted).toMatchObject({ spent: '71', claimed: 2 });
  await Promise.all([api.stop(), worker.stop()]);

  // 2. Restore the stores. The files that were deleted since come back, and later ones stay.
  const { env } = backup;
  rmSync(join(stack.filesFolder, 'manifests'), { recursive: true, force: true });
  cpSync(backup.files, stack.filesFolder, { recursive: true });

  // 3. Migrate, and start one API instance on an empty data folder.
  expect(await stack.run(['migrate'], env)).toMatchObject({ code: 0 });
  const restored = await stack.serve({ role: 'api', env });

  // 4. Revoke and erase again.
  const leaversKey = new Api(restored.url, leaver.key);
  await leaversKey.get('/v1/campaigns').expect(200);
  await restored.delete(`/v1/keys/${leaver.id}`).expect(204);
  const erased = await erase(restored, ERASED_USER);

  // 5. Settle the leases of that moment, and lower the caps and the stock.
  await stack.setClock(stack.now() + 5 * 60_000);
  await until(
    () => restored.budget('sale'),
    ({ leased, unconfirmed }) => leased === '0' && unconfirmed !== '0',
  );
  const settled = await restored
    .post('/v1/campaigns/sale/budget/settlements', { action: 'charge' })
    .expect(200);
  const { spent } = settled.body;
  const lost = Math.max(0, Number(noted.spent) - Number(spent));
  await restored.setBudget('sale', { total: (100 - lost).toFixed(6) });
  const { claimed } = await restored.read('/v1/campaigns/sale/stock');
  await restored.patch('/v1/campaigns/sale', { stock: 3 - (noted.claimed - claimed) }).expect(200);

  // 6. Start the rest.
  await stack.serve({ role: 'worker', env });
  await erased();

  await agreeOn(restored, 'sale', spent);
  expect(await restored.spendUntilDecided('sale', 'too-much', '29.000001')).toBe('budget_exhausted');
  expect(await restored.spendUntilDecided('sale', 'fits', '1')).toBe('accepted');
  await claim(restored, 'cat').expect(201);
  await claim(restored, 'dan').expect(409, /sold_out/);
  await eventually(() => leaversKey.get('/v1/campaigns').expect(401));
  expect(await restored.members('sale')).toEqual(['ann', 'bob', 'cat', 'dan']);
  const files = (await placesHolding(stack, ERASED_USER)).filter((place) => place.startsWith('file:'));
  expect(files).toEqual([]);
}, 300_000);
