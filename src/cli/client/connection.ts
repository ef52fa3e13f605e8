import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { type IncomingMessage, request as httpRequest } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { Readable, pipeline } from 'node:stream';
import { text } from 'node:stream/consumers';
import { z } from 'zod';
import { errorMessage, readJson } from '#core';
import type { Page } from '#http';
import { type Settings, StartupError, serviceUrl } from '#runtime';
import type { Scope } from '../../access/index.js';

export interface ConnectionOptions {
  readonly url?: string | undefined;
  readonly key?: string | undefined;
}

export interface RawBody {
  readonly headers: Readonly<Record<string, string>>;
  readonly content: Readable;
}

const problemSchema = z.object({ code: z.string(), detail: z.string() });

/** The service said no, or could not be reached, in which case `status` is 0. */
export class ApiError extends StartupError {
  constructor(
    readonly status: number,
    message: string,
    readonly code?: string,
  ) {
    super(message);
  }
}

/** A running service, over HTTP. Not with fetch, which keeps a streamed upload in memory in case of a redirect. */
export class Connection {
  constructor(
    readonly url: string,
    private readonly key: string,
  ) {}

  json<Answer>(method: string, path: string, body?: object): Promise<Answer> {
    const content = Readable.from(body === undefined ? [] : [JSON.stringify(body)]);
    return this.send(method, path, {
      headers: body === undefined ? {} : { 'content-type': 'application/json' },
      content,
    });
  }

  /** The items of a list, a page at a time. */
  async *pages<Item>(path: string): AsyncGenerator<readonly Item[]> {
    for (let query: string | undefined = ''; query !== undefined;) {
      const page: Page<Item> = await this.json('GET', path + query);
      yield page.items;
      query = page.nextCursor === null ? undefined : `?cursor=${page.nextCursor}`;
    }
  }

  async send<Answer>(method: string, path: string, { headers, content }: RawBody): Promise<Answer> {
    const request = (this.url.startsWith('https:') ? httpsRequest : httpRequest)(this.url + path, {
      method,
      headers: { ...headers, authorization: `Bearer ${this.key}` },
    });
    pipeline(content, request, () => undefined);
    let response: IncomingMessage;
    try {
      [response] = (await once(request, 'response')) as [IncomingMessage];
    } catch (error) {
      throw new ApiError(
        0,
        `Cannot reach Endcap at ${this.url} (${errorMessage(error)}). Start it, or give --url.`,
      );
    }
    const { statusCode = 0 } = response;
    const answer = await text(response);
    if (statusCode < 300) return (answer === '' ? undefined : JSON.parse(answer)) as Answer;
    const problem = readJson(answer, problemSchema);
    throw new ApiError(
      statusCode,
      problem ? `${problem.detail} (${problem.code})` : `${this.url} answered ${statusCode}.`,
      problem?.code,
    );
  }
}

/** Without a key, whoever can open the service's stores could make one, so one is made for the length of `work`. */
export async function withConnection(
  settings: Settings,
  options: ConnectionOptions,
  scopes: Scope[],
  work: (connection: Connection) => Promise<void>,
): Promise<void> {
  const url = (options.url ?? serviceUrl(settings.host, settings.port)).replace(/\/+$/, '');
  if (!/^https?:\/\//.test(url) || !URL.canParse(url))
    throw new StartupError('--url: must look like http://127.0.0.1:3000');
  const key = options.key ?? settings.adminKey;
  if (key !== undefined) return work(new Connection(url, key));
  if (settings.externalStores === undefined && !existsSync(settings.dataDir)) {
    throw new StartupError(
      'Give a key with --key or ENDCAP_KEY, or run this in the folder where the service was started.',
    );
  }
  const { withKeyStore } = await import('../store-commands.js');
  await withKeyStore(settings, async (keys) => {
    const issued = await keys.issue('command-line', { user: 'command-line', scopes });
    await work(new Connection(url, issued.key)).finally(() => keys.revoke('command-line', issued.id));
  });
}
