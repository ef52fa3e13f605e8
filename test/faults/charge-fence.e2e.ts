// Database: mysql
import { until } from '../support/eventually.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack({ faults: true, s3: true });

test('a batch is not committed with charges of a journal that was fenced while the batch was being stored', async () => {
  const api = await stack.serve();
  await api.campaign('raced');
  const { promise: fenced, resolve } = Promise.withResolvers();
  stack.proxies.s3.rule = async ({ operation }) => {
    if (!/^PUT .*\/events\//.test(operation)) return;
    await stack.sql('UPDATE journals SET fencedIn = 0');
    resolve();
  };
  await api.spendUntilDecided('raced', 'a', '1');
  await fenced;
  await until(() => api.metric('charges_fenced_total'));
  await stack.drained('events');
  expect(await stack.sql('SELECT id FROM event_files')).toEqual([]);
});
