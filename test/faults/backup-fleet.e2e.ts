import { cpSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expectRefusal, expectSuccess } from '../support/exit-status.ts';
import { freshName, freshStoresOn } from '../support/fresh-stores.ts';
import { agreeOn } from '../support/money.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack({ faults: true });
const { freshFolder, freshStorage, freshStores } = freshStoresOn(stack);
const freshPath = () => join(stack.folder, freshName());
const run = (args, env) => stack.run(args, { ...freshFolder(), ...env });

test('a fleet is exported once it has stopped, with the journals that it is given', async () => {
  const slowFlush = { role: 'api', env: { ENDCAP_FLUSH_SECONDS: '60', ENDCAP_SPEND_DURABILITY: 'disk' } };
  const worker = await stack.serve({ role: 'worker' });
  const refused = freshPath();
  await expectRefusal(run(['export', refused]), /The deployment is running/);
  await worker.stop();
  const [one, two, unseen] = [
    await stack.serve(slowFlush),
    await stack.serve(slowFlush),
    await stack.serve(slowFlush),
  ];
  const folderOf = ({ options }) => options.env.ENDCAP_DATA_DIR;
  for (const id of ['shared', 'stranded']) await one.campaign(id, { budget: { total: '100' } });
  stack.proxies.sqs.rule = ({ operation }) =>
    operation.startsWith('SendMessage') ? 'lose-request' : undefined;
  await one.spendUntilDecided('shared', 'a', '1');
  await two.spendUntilDecided('shared', 'b', '2');
  await unseen.spendUntilDecided('stranded', 'c', '4');
  const outdated = freshPath();
  await stack.freeze(two);
  cpSync(folderOf(two), outdated, { recursive: true });
  two.child.process.kill('SIGCONT');
  await expectRefusal(run(['export', refused]), /The deployment is running/);
  expect(readdirSync(refused)).toEqual([]);
  await Promise.all([one, two, unseen].map((instance) => instance.stop('SIGKILL')));
  stack.proxies.sqs.heal();

  await Promise.all([
    expectRefusal(run(['export', freshPath(), '--data-dir', outdated]), /is a copy or an old backup/),
    expectRefusal(run(['export', freshPath(), '--data-dir', stack.folder]), /has no journal.sqlite/),
    expectRefusal(run(['export', freshPath()], { ENDCAP_RESOURCE_PREFIX: 'typo' }), /have the prefix/),
    expectRefusal(run(['export', freshPath()], freshStorage()), /data is missing/),
  ]);
  // A message that a killed instance has left hidden, and that SQS's count does not show yet.
  await stack.sendMessage('events-dead-letters', 'left hidden');
  const { QueueUrl } = await stack.sqs.getQueueUrl({ QueueName: stack.name('events-dead-letters') });
  const hidden = await stack.sqs.receiveMessage({ QueueUrl, WaitTimeSeconds: 5, VisibilityTimeout: 25 });
  expect(hidden.Messages).toHaveLength(1);
  const Attributes = { ApproximateNumberOfMessages: '0', ApproximateNumberOfMessagesNotVisible: '0' };
  stack.proxies.sqs.rule = ({ operation }) =>
    operation === 'GetQueueAttributes'
      ? {
          status: 200,
          headers: { 'content-type': 'application/x-amz-json-1.0' },
          body: JSON.stringify({ Attributes }),
        }
      : undefined;
  const folder = freshPath();
  const output = await expectSuccess(
    run(['export', folder, '--data-dir', folderOf(two)], { ENDCAP_DATA_DIR: folderOf(one) }),
  );
  stack.proxies.sqs.heal();
  const deadLetters = readFileSync(join(folder, 'queues', 'events-dead-letters.jsonl.gz'));
  expect(gunzipSync(deadLetters).toString()).toContain('left hidden');
  expect(output).toMatch(/Open journals +2\n/);
  expect(output).toContain('may have spend of stranded in');

  const moved = await freshStores();
  await expectSuccess(run(['restore', folder], moved));
  // On folders of the old fleet: one whose journal the restore has reported, and one that it has not seen.
  const api = await stack.serve({ env: { ...moved, ENDCAP_DATA_DIR: folderOf(one) } });
  await agreeOn(api, 'shared', '3');
  expect(await api.budget('shared')).toMatchObject({ leased: '0', unconfirmed: '0' });
  const { spent, leased, unconfirmed } = await api.budget('stranded');
  expect(Number(spent) + Number(leased) + Number(unconfirmed)).toBeGreaterThanOrEqual(4);
  await stack.serve({ role: 'api', env: { ...moved, ENDCAP_DATA_DIR: folderOf(unseen) } });
  await agreeOn(api, 'stranded', '4');
  await agreeOn(api, 'shared', '3');
}, 600_000);
