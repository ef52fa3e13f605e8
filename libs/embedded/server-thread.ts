import { timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import type { IncomingMessage, RequestListener, Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { parentPort, workerData } from 'node:worker_threads';
import { createDynamoServer } from './dynamo-server.js';
import { createSqsServer } from './sqs-server.js';

export interface ServerRequest {
  readonly service: 'dynamodb' | 'sqs';
  readonly folder: string;
  readonly preferredPort: number;
  readonly accessKeyId: string;
  readonly region: string;
}

const { service, folder, preferredPort, accessKeyId, region } = workerData as ServerRequest;
const { server, close } = await (service === 'dynamodb'
  ? createDynamoServer(folder)
  : createSqsServer(folder, region));
requireAccessKey(server);
// Node closes idle connections after 5 s, and a request sent at that moment would be reset.
server.keepAliveTimeout = 0;
await listen(preferredPort).catch(() => listen(0));
parentPort?.postMessage((server.address() as AddressInfo).port);
parentPort?.once('message', () => {
  const closed = close();
  server.closeAllConnections();
  void closed.finally(() => process.exit());
});

async function listen(port: number): Promise<void> {
  await once(server.listen(port, '127.0.0.1'), 'listening');
}

/** The stand-ins check no signature. Without this, any local user or web page could read and change the data. */
function requireAccessKey(guarded: Server): void {
  const listeners = guarded.listeners('request') as RequestListener[];
  guarded.removeAllListeners('request').on('request', (request, response) => {
    if (carriesAccessKey(request)) return listeners.forEach((listener) => listener(request, response));
    response.writeHead(403, { 'content-type': 'application/x-amz-json-1.0' });
    response.end(
      JSON.stringify({ __type: 'UnrecognizedClientException', message: 'The access key is wrong.' }),
    );
  });
}

function carriesAccessKey({ headers }: IncomingMessage): boolean {
  const given = Buffer.from(/Credential=(\w+)\//.exec(headers.authorization ?? '')?.[1] ?? '');
  return given.length === accessKeyId.length && timingSafeEqual(given, Buffer.from(accessKeyId));
}
