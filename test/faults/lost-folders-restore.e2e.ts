// Database: sqlite
import { join } from 'node:path';
import { until } from '../support/eventually.ts';
import { expectSuccess } from '../support/exit-status.ts';
import { freshStoresOn } from '../support/fresh-stores.ts';
import { agreeOn } from '../support/money.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack({ faults: true, s3: true });
const { freshFolder, freshStores } = freshStoresOn(stack);
const QUEUE = { ENDCAP_SPEND_DURABILITY: 'queue' };

test('leases of a folder that an export did not see settle by themselves after the restore, also one that SQL never heard of', async () => {
  const lost = await stack.serve({ role: 'api', env: { ...QUEUE, ENDCAP_FLUSH_SECONDS: '5' } });
  await lost.campaign('queued', { budget: { total: '100' } });
  await lost.campaign('untold');
  expect(await lost.spendUntilDecided('queued', 'a', '3')).toBe('accepted');
  await until(() => lost.feed('u').then((ids) => ids.includes('untold')));
  await stack.setSqlReachable(false);
  stack.proxies.sqs.rule = ({ text }) => (text.includes('untold') ? 'lose-request' : undefined);
  await lost.post('/v1/spend', { id: 'b', campaignId: 'untold', amount: '4' }).expect(503);
  await lost.stop('SIGKILL');
  await stack.setSqlReachable(true);
  stack.proxies.sqs.heal();

  const folder = join(stack.folder, 'export');
  expect(await expectSuccess(stack.run(['export', folder], freshFolder()))).not.toContain('may have spend');
  const moved = await freshStores();
  await expectSuccess(stack.run(['restore', folder], moved));
  const api = await stack.serve({ env: moved });
  const { leased, unconfirmed } = await api.budget('untold');
  expect(Number(leased) + Number(unconfirmed)).toBeGreaterThan(0);
  for (const [id, spent] of [
    ['queued', '3'],
    ['untold', '0'],
  ]) {
    await until(
      () => api.budget(id),
      (budget) => budget.leased === '0' && budget.unconfirmed === '0',
      90_000,
    );
    await agreeOn(api, id, spent);
  }
  await api.stop();
}, 240_000);
