import { existsSync } from 'node:fs';
import { ApiError, type Client, createClient } from '#client';
import { errorMessage } from '#core';
import { type Settings, StartupError, serviceUrl } from '#runtime';
import type { Scope } from '../../access/index.js';

export interface ConnectionOptions {
  readonly url?: string | undefined;
  readonly key?: string | undefined;
}

/** Few, so that a wrong address is reported within two seconds. */
const RETRIES = 3;

/** Without a key, whoever can open the service's stores could make one, so one is made for the length of `work`. */
export async function withConnection(
  settings: Settings,
  options: ConnectionOptions,
  scopes: Scope[],
  work: (client: Client, url: string) => Promise<void>,
): Promise<void> {
  const url = (options.url ?? serviceUrl(settings.host, settings.port)).replace(/\/+$/, '');
  if (!/^https?:\/\//.test(url) || !URL.canParse(url))
    throw new StartupError('--url: must look like http://127.0.0.1:3000');
  const workWith = (key: string): Promise<void> =>
    work(createClient({ url, key, retries: RETRIES }), url).catch((error: unknown) => {
      throw error instanceof ApiError ? new StartupError(explain(error, url)) : error;
    });
  const key = options.key ?? settings.adminKey;
  if (key !== undefined) return workWith(key);
  if (settings.externalStores === undefined && !existsSync(settings.dataDir)) {
    throw new StartupError(
      'Give a key with --key or ENDCAP_KEY, or run this in the folder where the service was started.',
    );
  }
  const { withKeyStore } = await import('../store-commands.js');
  await withKeyStore(settings, async (keys) => {
    const issued = await keys.issue('command-line', { user: 'command-line', scopes });
    await workWith(issued.key).finally(() => keys.revoke('command-line', issued.id));
  });
}

function explain({ status, problem, message, cause, outcomeUnknown }: ApiError, url: string): string {
  if (status !== 0) return problem === undefined ? `${url} answered ${status}.` : message;
  return outcomeUnknown
    ? `Endcap at ${url} did not answer (${errorMessage(cause)}). The request may have taken effect.`
    : `Cannot reach Endcap at ${url} (${errorMessage(cause)}). Start it, or give --url.`;
}
