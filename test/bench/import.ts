import { once } from 'node:events';
import { createServer } from 'node:http';
import { times } from '../support/random.ts';
import { Stack } from '../support/stack.ts';
import { baselineServer, defaultService, memoryMb, secondsOf, show } from './harness.ts';

const HOUR_MS = 3_600_000;
const STORED_ROWS = 200_000;

/** Ids that are neither sorted nor alike in length. */
function list(first, count) {
  return `user_id\n${times(count, (index) => `user-${((first + index) * 48_271) % 2_147_483_647}`).join('\n')}\n`;
}

async function timeImport(service, campaignId, content, query = 'mode=replace') {
  let result;
  const seconds = await secondsOf(
    async () => (result = await service.ended(await service.startList(campaignId, content, query), HOUR_MS)),
  );
  if (result.status !== 'done') throw new Error(JSON.stringify(result));
  return { ...result, seconds };
}

async function onTheStandIn() {
  await using service = await defaultService();
  await using bare = await baselineServer(service.dynamoEnv);
  const writeBare = (rows) =>
    fetch(`${bare.url}/write-rows`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ rows }),
    });
  await writeBare(20_000);
  await service.campaign('stored', { targeted: true });
  const full = await timeImport(service, 'stored', list(0, STORED_ROWS));
  const bareSeconds = await secondsOf(() => writeBare(STORED_ROWS));
  show('Rows written a second, from upload to done', STORED_ROWS / full.seconds);
  show('  a bare BatchWriteItem loop', STORED_ROWS / bareSeconds);
  show('  as a share of that', bareSeconds / full.seconds);
  const change = await timeImport(service, 'stored', list(STORED_ROWS / 100, STORED_ROWS));
  show(
    'Writes of a replace with 1% added and 1% removed, % of a load',
    (100 * change.writeUnits) / full.writeUnits,
  );
}

/** The stand-in cannot take such numbers, so DynamoDB is a server that only acknowledges. */
async function onASink(rows) {
  const sink = createServer((request, response) => request.resume().on('end', () => response.end('{}')));
  await once(sink.listen(0, '127.0.0.1'), 'listening');
  const stack = await new Stack().start({ env: {} });
  const env = {
    AWS_ENDPOINT_URL_DYNAMODB: `http://127.0.0.1:${sink.address().port}`,
    ENDCAP_IMPORT_WRITES_PER_SECOND: '1000000',
  };
  const service = await stack.serve({ env });
  for (const count of [rows / 10, rows]) {
    await service.campaign(`list${count}`, { targeted: true });
    const loaded = await timeImport(service, `list${count}`, list(0, count));
    const changed = list(count / 100, count);
    const { seconds } = await timeImport(service, `list${count}`, changed, 'mode=replace&dryRun=true');
    show(`${count} ids: rows a second of one worker, from upload to done`, count / loaded.seconds);
    show('  upload, parse and diff against as many, s', seconds);
    show(
      '  the same, with the 2% written and committed, s',
      (await timeImport(service, `list${count}`, changed)).seconds,
    );
    show(
      '  peak memory of the service and DuckDB, MB',
      memoryMb(service.child.process.pid) + memoryMb(service.child.engines().bulk),
    );
  }
  await stack.stop();
}

export async function run({ rows = 10_000_000 }) {
  await onTheStandIn();
  await onASink(rows);
}
