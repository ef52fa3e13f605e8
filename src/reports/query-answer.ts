import { Readable } from 'node:stream';
import { StreamableFile } from '@nestjs/common';
import type { DeferredQuery } from './query-row.js';
import { presentQuery } from './query-schemas.js';

/**
 * A query as JSON, with its stored results spliced in as they are. They can come to tens of megabytes, and parsing
 * those would hold up the feed.
 */
export function queryWithResults(query: DeferredQuery, results: readonly Buffer[]): StreamableFile {
  const { endpoints, ...fields } = presentQuery(query);
  const leftOpen = (object: object): string => JSON.stringify(object).slice(0, -1);
  const pieces = [
    `${leftOpen(fields)},"endpoints":[`,
    ...endpoints.flatMap((endpoint, index) => [
      `${index === 0 ? '' : ','}${leftOpen(endpoint)},"result":`,
      results[index] ?? 'null',
      '}',
    ]),
    ']}',
  ];
  return new StreamableFile(Readable.from(pieces), {
    type: 'application/json; charset=utf-8',
    length: pieces.reduce((bytes, piece) => bytes + Buffer.byteLength(piece), 0),
  });
}
