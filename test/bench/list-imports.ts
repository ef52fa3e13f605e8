import { once } from 'node:events';
import { createServer, request as send } from 'node:http';
import { setTimeout } from 'node:timers/promises';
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

/**
 * The stand-in cannot take such numbers, so a server before it only acknowledges the batches of writes.
 * `latencyMs` delays those, and each call to SQS. Files are then on S3, which takes five times as long.
 */
export async function serviceOnASink(root, { latencyMs = 0, writesPerSecond = 1_000_000 } = {}) {
  const stack = await new Stack(root).start({ env: {}, ...(latencyMs > 0 && { s3: true, faults: true }) });
  if (latencyMs > 0) {
    stack.proxies.sqs.rule = () => setTimeout(latencyMs);
    stack.proxies.s3.rule = () => setTimeout(5 * latencyMs);
  }
  const sink = createServer((request, response) => {
    const { method, headers } = request;
    if (headers['x-amz-target'].endsWith('.BatchWriteItem'))
      request
        .resume()
        .on('end', () =>
          latencyMs > 0 ? void setTimeout(latencyMs).then(() => response.end('{}')) : response.end('{}'),
        );
    else {
      const relay = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
      request.pipe(
        send(stack.env.AWS_ENDPOINT_URL_DYNAMODB, { method, headers }, relay).on('error', () =>
          response.destroy(),
        ),
      );
    }
  });
  await once(sink.listen(0, '127.0.0.1'), 'listening');
  const env = {
    AWS_ENDPOINT_URL_DYNAMODB: `http://127.0.0.1:${sink.address().port}`,
    ENDCAP_IMPORT_WRITES_PER_SECOND: String(writesPerSecond),
  };
  return Object.assign(await stack.serve({ env }), {
    stack,
    [Symbol.asyncDispose]: () => stack.stop().finally(() => sink.close()),
  });
}
