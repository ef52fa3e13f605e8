import type { Settings } from '#runtime';
import { type ConnectionOptions, withConnection } from './connection.js';
import { count, print, quote } from './output.js';

export function createSegment(
  settings: Settings,
  id: string,
  {
    name = id,
    optOut = false,
    ...options
  }: ConnectionOptions & { readonly name?: string; readonly optOut?: boolean },
): Promise<void> {
  return withConnection(settings, options, ['manage'], async (client) => {
    await client.POST('/v1/segments', { body: { id, name, optOut } });
    print([`Created. To fill it: endcap import segment ${id} FILE --mode ${optOut ? 'add' : 'replace'}`]);
  });
}

export function listSegments(settings: Settings, options: ConnectionOptions): Promise<void> {
  return withConnection(settings, options, ['read'], async (client) => {
    for await (const { id, name, users, optOut } of client.paginate('/v1/segments'))
      print([`${id}  ${quote(name)}  ${count(users)} users${optOut ? '  opt-out' : ''}`]);
  });
}
