import { UNAVAILABLE, errorMessage } from '#core';
import { backoffMs, isOutage, pause } from '#runtime';
import type { TrinoAddress } from './engine-url.js';
import { type Row, type SqlClient, type Statement, literal } from './sql-client.js';
import { type QueryError, toHttpError, toNetworkError, toQueryError } from './trino-errors.js';

/** Trino answers a poll within a second or so, whether or not it has rows. */
const REQUEST_TIMEOUT_MS = 30_000;
const CANCEL_TIMEOUT_MS = 3000;
const POLL_ATTEMPTS = 4;

interface Page {
  readonly nextUri?: string;
  readonly columns?: readonly { readonly name: string }[];
  readonly data?: readonly (readonly (string | number | null)[])[];
  readonly stats: { readonly progressPercentage?: number };
  readonly error?: QueryError;
}

/** Trino's REST protocol. Its npm client can neither abort a request nor repeat a poll. */
export class TrinoClient implements SqlClient {
  private readonly origin: string;
  private readonly headers: Record<string, string>;

  constructor({ origin, user, password, catalog, schema }: TrinoAddress) {
    this.origin = origin;
    this.headers = {
      'x-trino-source': 'endcap',
      'x-trino-catalog': catalog,
      'x-trino-schema': schema,
      // With a password, the server maps the name to a user. It reads both as Latin-1.
      ...(password === undefined
        ? { 'x-trino-user': user }
        : { authorization: `Basic ${btoa(`${user}:${password}`)}` }),
    };
  }

  async run(
    { sql, parameters = [] }: Statement,
    signal: AbortSignal,
    onProgress?: (share: number) => void,
  ): Promise<Row[]> {
    // A statement prepared by name travels in a header, which a list of files would not fit.
    const body =
      parameters.length === 0
        ? sql
        : `EXECUTE IMMEDIATE ${literal(sql)} USING ${parameters.map(literal).join(',')}`;
    // A query starts at its first poll, so none is left running if this reply is lost.
    let page = await this.fetchPage('/v1/statement', signal, { method: 'POST', body });
    const rows: Row[] = [];
    try {
      for (;;) {
        if (page.error) throw toQueryError(page.error);
        for (const values of page.data ?? []) rows.push(toRow(page, values));
        if (page.nextUri === undefined) return rows;
        onProgress?.((page.stats.progressPercentage ?? 0) / 100);
        page = await this.poll(page.nextUri, signal);
      }
    } finally {
      if (page.nextUri !== undefined) await this.cancel(page.nextUri);
    }
  }

  /** Asking for a page again gives the same page, so a dropped connection need not cost the whole query. */
  private async poll(uri: string, signal: AbortSignal): Promise<Page> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.fetchPage(uri, signal, { method: 'GET' });
      } catch (error) {
        if (signal.aborted || !isOutage(error) || attempt === POLL_ATTEMPTS) throw error;
        await pause(backoffMs(attempt, 100, 1000), signal);
      }
    }
  }

  /** If this fails, Trino abandons the query once it has not been polled for a while. */
  private async cancel(uri: string): Promise<void> {
    await this.send(uri, { method: 'DELETE', signal: AbortSignal.timeout(CANCEL_TIMEOUT_MS) }).catch(
      () => undefined,
    );
  }

  private async fetchPage(uri: string, signal: AbortSignal, request: RequestInit): Promise<Page> {
    const { status, text } = await this.send(uri, {
      ...request,
      signal: AbortSignal.any([signal, AbortSignal.timeout(REQUEST_TIMEOUT_MS)]),
    }).catch((error: unknown) => {
      signal.throwIfAborted();
      throw toNetworkError(this.origin, error);
    });
    if (request.method === 'GET' && (status === 404 || status === 410))
      throw UNAVAILABLE.because(`Trino at ${this.origin} no longer knows the query.`);
    if (status !== 200) throw toHttpError(this.origin, status, text);
    try {
      return JSON.parse(text) as Page;
    } catch (error) {
      throw new Error(`${this.origin} does not answer as Trino does: ${errorMessage(error)}`);
    }
  }

  /** Only the path of a link is followed: behind a proxy, Trino may name a host that the password is not meant for. */
  private async send(uri: string, request: RequestInit): Promise<{ status: number; text: string }> {
    const { pathname, search } = new URL(uri, this.origin);
    const response = await fetch(this.origin + pathname + search, {
      ...request,
      headers: this.headers,
      redirect: 'manual',
    });
    return { status: response.status, text: await response.text() };
  }
}

function toRow({ columns = [] }: Page, values: readonly (string | number | null)[]): Row {
  return Object.fromEntries(columns.map(({ name }, index) => [name, values[index]?.toString() ?? null]));
}
