import { once } from 'node:events';
import { createServer } from 'node:http';
import { times } from '../support/random.ts';
import { Stack } from '../support/stack.ts';
import { secondsOf } from './harness.ts';

const HOUR_MS = 3_600_000;

/** Ids that are neither sorted nor alike in length. */
export function list(first, count) {
  return `user_id\n${times(count, (index) => `user-${((first + index) * 48_271) % 2_147_483_647}`).join('\n')}\n`;
}

export async function timeImport(service, listId, content, query = 'mode=replace', headers = {}) {
  let result;
  const seconds = await secondsOf(
    async () =>
      (result = await service.ended(await service.startList(listId, content, query, headers), HOUR_MS)),
  );
  if (result.status !== 'done') throw new Error(JSON.stringify(result));
  return { ...result, seconds };
}

/** The stand-in cannot take such numbers, so DynamoDB is a server that only acknowledges. */
export async function serviceOnASink(root) {
  const sink = createServer((request, response) => request.resume().on('end', () => response.end('{}')));
  await once(sink.listen(0, '127.0.0.1'), 'listening');
  const stack = await new Stack(root).start({ env: {} });
  const env = {
    AWS_ENDPOINT_URL_DYNAMODB: `http://127.0.0.1:${sink.address().port}`,
    ENDCAP_IMPORT_WRITES_PER_SECOND: '1000000',
  };
  return Object.assign(await stack.serve({ env }), {
    stack,
    [Symbol.asyncDispose]: () => stack.stop().finally(() => sink.close()),
  });
}
