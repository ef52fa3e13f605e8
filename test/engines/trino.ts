import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { FaultyProxy } from '../support/proxies.ts';
import { useStack } from '../support/stack.ts';

// The Trino of scripts/with-trino.sh, reached without any code of the product.

export const {
  ENDCAP_TEST_TRINO_URL: TRINO_URL,
  ENDCAP_TEST_TRINO_TLS_URL: TRINO_TLS_URL,
  ENDCAP_TEST_TRINO_FOLDER: TRINO_FOLDER,
} = process.env;
if (TRINO_URL === undefined) throw new Error('Run this through scripts/with-trino.sh.');

export const TRINO_ORIGIN = `http://${new URL(TRINO_URL).host}`;
const headers = { 'x-trino-user': 'endcap' };

/** Runs a statement to its end, and answers its columns, its rows and any error. */
export async function runOnTrino(sql, signal) {
  const request = { method: 'POST', body: sql, headers: { ...headers, 'x-trino-catalog': 'hive' } };
  let page = await (await fetch(`${TRINO_ORIGIN}/v1/statement`, request)).json();
  const rows = [];
  while (page.nextUri !== undefined) {
    if (signal?.aborted) return void (await fetch(page.nextUri, { method: 'DELETE', headers }));
    page = await (await fetch(page.nextUri, { headers })).json();
    rows.push(...(page.data ?? []));
  }
  return { columns: page.columns ?? [], rows, error: page.error };
}

export async function trino(sql) {
  const { rows, error } = await runOnTrino(sql);
  if (error) throw new Error(`${error.errorName}: ${error.message}`);
  return rows;
}

/** The queries that the coordinator remembers. It needs no worker to answer. */
export async function trinoQueries() {
  return (await fetch(`${TRINO_ORIGIN}/v1/query`, { headers })).json();
}

export function killWorker() {
  process.kill(Number(readFileSync(join(TRINO_FOLDER, 'worker.pid'), 'utf8')), 'SIGKILL');
}

/** A stack with its files on an S3 that Trino reads too, through the proxy `trinoS3`. */
export function useStackWithTrinoOnS3() {
  const { username: accessKeyId, port } = new URL(process.env.ENDCAP_TEST_TRINO_S3_URL);
  const stack = useStack({ s3: true });
  // Trino's key was fixed when it started, so the stores are given the same one.
  const stores = join(stack.folder, 'stores', 'stores');
  mkdirSync(stores, { recursive: true });
  writeFileSync(join(stores, 'identity.json'), JSON.stringify({ accessKeyId, dynamoPort: 0, sqsPort: 0 }));
  beforeAll(async () => {
    stack.proxies.trinoS3 = await FaultyProxy.start(stack.env.AWS_ENDPOINT_URL_S3, Number(port));
  });
  return stack;
}

/** Keeps a query running, by holding up the worker's reads of event files until this is disposed of. */
export function holdEventReads(s3Proxy) {
  const [begun, released] = [Promise.withResolvers(), Promise.withResolvers()];
  s3Proxy.rule = ({ operation }) => {
    if (!/^GET [^?]*\.parquet$/.test(operation)) return undefined;
    begun.resolve();
    return released.promise;
  };
  return { begun: begun.promise, [Symbol.dispose]: () => released.resolve() };
}
