import type { Settings } from '#runtime';
import type { SegmentAnswer } from '../../campaign/index.js';
import { type ConnectionOptions, withConnection } from './connection.js';
import { count, print, quote } from './output.js';

const PATH = '/v1/segments';

export function createSegment(
  settings: Settings,
  id: string,
  { name = id, ...options }: ConnectionOptions & { readonly name?: string },
): Promise<void> {
  return withConnection(settings, options, ['manage'], async (connection) => {
    await connection.json('POST', PATH, { id, name });
    print([`Created. To fill it: endcap import segment ${id} FILE --mode replace`]);
  });
}

export function listSegments(settings: Settings, options: ConnectionOptions): Promise<void> {
  return withConnection(settings, options, ['read'], async (connection) => {
    for await (const segments of connection.pages<SegmentAnswer>(PATH))
      print(segments.map(({ id, name, users }) => `${id}  ${quote(name)}  ${count(users)} users`));
  });
}
