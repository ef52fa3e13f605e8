// Database: mysql
import { eventually, until } from '../support/eventually.ts';
import { agreeOn, lookUp } from '../support/money.ts';
import { useStack } from '../support/stack.ts';

const DAY_MS = 86_400_000;
const stack = useStack({ faults: true, s3: true });
let main;
beforeAll(async () => {
  main = await stack.serve();
});

const journalRows = (writer) => stack.sql('SELECT * FROM journals WHERE writer = ?', [writer]);
/** Spares the test the time for which a lock must be seen to stand still. */
const shortenLock = (writer) => stack.sql('UPDATE journals SET lockMs = 1 WHERE writer = ?', [writer]);

async function runsOf(task, count) {
  const runs = () => main.metric(`task_seconds_count{task="${task}"}`);
  const before = await runs();
  await until(runs, (now) => now >= before + count);
}

/** An instance whose first spend, of 1, is in the ledger. */
async function spender(campaignId, env) {
  await main.campaign(campaignId);
  const api = await stack.serve({ role: 'api', env });
  await api.spendUntilDecided(campaignId, 'first', '1');
  await lookUp(main, campaignId, 'first');
  const [{ writer }] = await stack.sql('SELECT writer FROM ledger_writers WHERE budgetId = ?', [campaignId]);
  return { api, writer };
}

test('a batch is not committed with charges of a journal that was fenced while the batch was being stored', async () => {
  const { api, writer } = await spender('raced');
  const dropped = await main.metric('charges_fenced_total');
  stack.proxies.s3.rule = async ({ operation }) => {
    if (/^PUT .*\/events\//.test(operation))
      await stack.sql('UPDATE journals SET fencedIn = 0 WHERE writer = ?', [writer]);
  };
  await api.spendUntilDecided('raced', 'late', '2');
  await until(
    () => main.metric('charges_fenced_total'),
    (now) => now > dropped,
  );
  await api.stop('SIGKILL');
  expect(await main.panel('summary', { filters: { campaignId: ['raced'] } })).toMatchObject({ spend: '1' });
});

test('a folder is not fenced while a stalled worker holds its message, although another worker keeps up', async () => {
  const { api, writer } = await spender('held');
  const { ingest } = main.child.engines();
  process.kill(ingest, 'SIGSTOP');
  const { promise: taken, resolve } = Promise.withResolvers();
  stack.proxies.sqs.rule = ({ operation, text }) =>
    void (operation === 'ChangeMessageVisibilityBatch' && text.includes('-events"') && resolve());
  expect(await api.spendUntilDecided('held', 'second', '2')).toBe('accepted');
  await api.stop('SIGKILL');
  await taken;
  // As if SQL had not heard from it for a while, so that no report names the message.
  await stack.sql('DELETE FROM event_senders WHERE journal = ?', [writer]);
  const other = await stack.serve();
  await other.campaign('steady');
  let isLoaded = true;
  const load = (async () => {
    for (let id = 0; isLoaded; id++)
      await other.spend('steady', `s${id}`, '1').then(() => runsOf('flush-budgets', 1));
  })();
  try {
    await shortenLock(writer);
    await until(
      () => journalRows(writer),
      ([{ isLost }]) => isLost,
    );
    await runsOf('check-senders', 6);
    expect(await journalRows(writer)).toMatchObject([{ fencedIn: null }]);
  } finally {
    process.kill(ingest, 'SIGCONT');
    isLoaded = false;
    await load;
    await other.stop();
  }
  await agreeOn(main, 'held', '3');
});

test('a folder is forgotten although its idle campaign had to wait for the ledger at the fence', async () => {
  const { api, writer } = await spender('idle', { ENDCAP_SPEND_DURABILITY: 'disk' });
  await api.stop();
  await stack.setClock(stack.now() + 2 * DAY_MS);
  const account = () => stack.sql("SELECT reconcileAt FROM ledger_accounts WHERE campaignId = 'idle'");
  await until(account, ([{ reconcileAt }]) => reconcileAt === null);
  // A file that the ledger has set aside, and has just tried.
  const [{ id }] = await stack.sql('SELECT id FROM event_files WHERE retiredAt IS NULL');
  await stack.sql(
    "INSERT INTO unread_files (consumer, fileId, version, position, failures, since) VALUES ('ledger', ?, 0, 0, 20, ?)",
    [id, stack.now()],
  );
  try {
    await shortenLock(writer);
    await until(
      () => journalRows(writer),
      ([{ fencedIn }]) => fencedIn !== null,
    );
    await runsOf('write-off-journals', 3);
    expect(await journalRows(writer)).toHaveLength(1);
  } finally {
    await stack.sql('DELETE FROM unread_files WHERE failures = 20');
  }
  await eventually(async () => expect(await journalRows(writer)).toEqual([]), 15_000);
});

test('a journal with disk whose row SQL has lost is registered again, and sends what it had accepted', async () => {
  const { api, writer } = await spender('kept', { ENDCAP_SPEND_DURABILITY: 'disk' });
  stack.proxies.sqs.rule = ({ text }) => (text.includes('only-on-disk') ? 'lose-request' : undefined);
  expect(await api.spendUntilDecided('kept', 'only-on-disk', '2')).toBe('accepted');
  await api.stop('SIGKILL');
  stack.proxies.sqs.heal();
  await stack.sql('DELETE FROM journals WHERE writer = ?', [writer]);
  await api.start();
  expect(await api.spendUntilDecided('kept', 'only-on-disk', '2')).toBe('duplicate');
  await api.stop();
  await agreeOn(main, 'kept', '3');
});
