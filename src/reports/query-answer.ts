import { Readable } from 'node:stream';
import { StreamableFile } from '@nestjs/common';
import type { DeferredQuery } from './query-row.js';
import { presentQuery } from './query-schemas.js';
import type { CheckedResult, ResultStore } from './result-store.js';

/**
 * A query as JSON, with its stored results spliced in as the caller reads them. They can come to many megabytes:
 * holding them would let a few polls fill the memory, and parsing them would hold up the feed.
 */
export async function queryWithResults(query: DeferredQuery, results: ResultStore): Promise<StreamableFile> {
  // Until the first piece is sent, damage or a store that is down can still be answered with its own status.
  const checked = await Promise.all(
    Array.from({ length: query.job.state.finished }, (_, index) => results.check(query.job, index)),
  );
  const body = Readable.from(piecesOf(query, checked), { objectMode: false });
  return new StreamableFile(body, { type: 'application/json; charset=utf-8' });
}

async function* piecesOf(
  query: DeferredQuery,
  results: readonly CheckedResult[],
): AsyncGenerator<string | Buffer> {
  const { endpoints, ...fields } = presentQuery(query);
  const leftOpen = (object: object): string => JSON.stringify(object).slice(0, -1);
  for (const [index, endpoint] of endpoints.entries()) {
    await using result = await results[index]?.open();
    yield `${index === 0 ? `${leftOpen(fields)},"endpoints":[` : ','}${leftOpen(endpoint)},"result":`;
    yield* result ?? ['null'];
    yield '}';
  }
  yield ']}';
}
