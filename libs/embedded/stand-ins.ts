import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Worker } from 'node:worker_threads';
import type { ServerRequest } from './server-thread.js';

export interface StandIns {
  readonly dynamoEndpoint: string;
  /** The same server speaks S3. */
  readonly sqsEndpoint: string;
  readonly region: string;
  readonly credentials: { readonly accessKeyId: string; readonly secretAccessKey: string };
  stop(): Promise<unknown>;
}

/** Kept between starts, so that a fleet finds `endcap local` again after it restarts. */
interface Identity {
  readonly accessKeyId: string;
  readonly dynamoPort: number;
  readonly sqsPort: number;
}

const REGION = 'us-east-1';

/**
 * Starts DynamoDB and SQS stand-ins on loopback, with their data in `folder`. Each has a thread of its own,
 * which keeps it off the service's event loop and ends with the process.
 */
export async function startStandIns(folder: string): Promise<StandIns> {
  mkdirSync(folder, { recursive: true });
  const identityFile = join(folder, 'identity.json');
  const { accessKeyId, dynamoPort, sqsPort }: Identity = existsSync(identityFile)
    ? (JSON.parse(readFileSync(identityFile, 'utf8')) as Identity)
    : { accessKeyId: randomBytes(20).toString('hex'), dynamoPort: 0, sqsPort: 0 };
  // For the threads to come alone. The launcher's flag would give each as much as the service, and overrides resourceLimits.
  setFlagsFromString('--max-semi-space-size=4');
  const common = { accessKeyId, region: REGION };
  const [dynamo, sqs] = await Promise.all([
    startServer({
      ...common,
      service: 'dynamodb',
      folder: join(folder, 'dynamodb'),
      preferredPort: dynamoPort,
    }),
    startServer({ ...common, service: 'sqs', folder: join(folder, 'sqs'), preferredPort: sqsPort }),
  ]);
  const identity: Identity = { accessKeyId, dynamoPort: dynamo.port, sqsPort: sqs.port };
  writeFileSync(`${identityFile}.new`, JSON.stringify(identity), { mode: 0o600, flush: true });
  renameSync(`${identityFile}.new`, identityFile);
  return {
    dynamoEndpoint: `http://127.0.0.1:${dynamo.port}`,
    sqsEndpoint: `http://127.0.0.1:${sqs.port}`,
    region: REGION,
    credentials: { accessKeyId, secretAccessKey: 'unused' },
    stop: () => Promise.all([dynamo.stop(), sqs.stop()]),
  };
}

async function startServer(request: ServerRequest): Promise<{ port: number; stop(): Promise<unknown> }> {
  const thread = new Worker(new URL('./server-thread.js', import.meta.url), {
    workerData: request,
    name: request.service,
    execArgv: ['--disable-warning=ExperimentalWarning'],
  });
  const [port] = (await once(thread, 'message')) as [number];
  return {
    port,
    stop: () => {
      thread.postMessage('stop');
      return once(thread, 'exit');
    },
  };
}
