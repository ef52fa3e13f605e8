import { once } from 'node:events';
import { Readable } from 'node:stream';
import { StreamableFile } from '@nestjs/common';
import type { DeferredQuery } from './query-row.js';
import { presentQuery } from './query-schemas.js';
import type { ResultStore } from './result-store.js';

/**
 * A query as JSON, with its stored results spliced in as the caller reads them. They can come to many megabytes:
 * holding them would let a few polls fill the memory, and parsing them would hold up the feed.
 */
export async function queryWithResults(query: DeferredQuery, results: ResultStore): Promise<StreamableFile> {
  const body = Readable.from(piecesOf(query, results), { objectMode: false });
  // Until the first piece, a store that is down can still be answered with its own status.
  await once(body, 'readable');
  return new StreamableFile(body, { type: 'application/json; charset=utf-8' });
}

async function* piecesOf(query: DeferredQuery, results: ResultStore): AsyncGenerator<string | Buffer> {
  const { endpoints, ...fields } = presentQuery(query);
  const leftOpen = (object: object): string => JSON.stringify(object).slice(0, -1);
  for (const [index, endpoint] of endpoints.entries()) {
    await using result = index < query.job.state.finished ? await results.open(query.job, index) : undefined;
    yield `${index === 0 ? `${leftOpen(fields)},"endpoints":[` : ','}${leftOpen(endpoint)},"result":`;
    yield* result ?? ['null'];
    yield '}';
  }
  yield ']}';
}
