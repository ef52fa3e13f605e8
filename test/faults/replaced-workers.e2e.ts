// Database: mysql
import { rmSync } from 'node:fs';
import { until } from '../support/eventually.ts';
import { useStack } from '../support/stack.ts';

const MAX_WORKERS = 24;
const stack = useStack();

test('a lost folder is not released by hand, and settles though no worker lasts for the whole wait', async () => {
  // A long flush interval keeps the lease out until the kill, as long as the cap is too large for money to be short.
  const env = { ENDCAP_SPEND_DURABILITY: 'queue', ENDCAP_FLUSH_SECONDS: '5' };
  const [api, lost] = await Promise.all([stack.serve({ role: 'api' }), stack.serve({ role: 'api', env })]);
  await api.campaign('sale', { budget: { total: '1000' } });
  expect(await lost.spendUntilDecided('sale', 'only', '5')).toBe('accepted');
  await lost.stop('SIGKILL');
  rmSync(lost.options.env.ENDCAP_DATA_DIR, { recursive: true });

  // No worker has read the queue, so the ledger knows nothing of that spend.
  const { unconfirmed } = await until(
    () => api.budget('sale'),
    ({ selfSettling }) => selfSettling !== undefined,
  );
  const { body } = await api.post('/v1/campaigns/sale/budget/settlements', { action: 'release' }).expect(200);
  expect(body).toMatchObject({ unconfirmed, selfSettling: unconfirmed });
  expect(await api.spendUntilDecided('sale', 'whole-cap', '1000')).toBe('budget_exhausted');

  for (let count = 0; count < MAX_WORKERS && (await api.budget('sale')).unconfirmed !== '0'; count++) {
    const worker = await stack.serve({ role: 'worker' });
    await until(
      () => worker.metric('task_seconds_count{task="check-senders"}'),
      (runs) => runs >= 2,
    );
    await worker.stop();
  }
  expect(await api.budget('sale')).toMatchObject({ spent: '5', unconfirmed: '0', remaining: '995' });
}, 240_000);
