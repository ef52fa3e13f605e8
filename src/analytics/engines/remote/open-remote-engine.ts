import type { FileStore } from '#storage';
import { AthenaClient } from './athena-client.js';
import { AthenaTable } from './athena-table.js';
import { parseEngineUrl, refuse } from './engine-url.js';
import { RemoteEngine } from './remote-engine.js';
import { TrinoClient } from './trino-client.js';
import { TrinoTable } from './trino-table.js';

/** The engine of `ENDCAP_QUERY_ENGINE_URL`. Opening it makes no call, so an engine that is down does not hold up the start. */
export function openRemoteEngine(url: string, store: FileStore): RemoteEngine {
  const address = parseEngineUrl(url);
  if (address.engine === 'trino') {
    const client = new TrinoClient(address);
    return new RemoteEngine('trino', client, new TrinoTable(client, address.schema, store));
  }
  if (!store.url('').startsWith('s3:'))
    refuse('Athena reads only S3, so ENDCAP_STORAGE_URL must be an s3:// URL');
  const client = new AthenaClient(address);
  return new RemoteEngine('athena', client, new AthenaTable(client, address.database, store));
}
