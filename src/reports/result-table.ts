import type { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { JSONParser } from '@streamparser/json';
import type { CsvCell } from '#http';
import { PANELS, type PanelName } from '../analytics/index.js';

/** A stored result as a header and rows. Pages can be kilobytes long each, so their list is never held whole. */
export async function* tableOf(panel: PanelName, stored: Readable): AsyncGenerator<CsvCell[]> {
  await using result = stored;
  const { toTable } = PANELS[panel];
  if (panel !== 'articles') return yield* toTable((await json(result)) as object);
  const list: unknown[] = [];
  const parser = new JSONParser({ paths: ['$.list.*'], keepStack: false });
  parser.onValue = ({ value }): void => void list.push(value);
  yield* toTable({ list });
  for await (const bytes of result as AsyncIterable<Buffer>) {
    parser.write(bytes);
    yield* toTable({ list: list.splice(0) }).slice(1);
  }
}
