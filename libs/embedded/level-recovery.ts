import { readdir, stat, statfs } from 'node:fs/promises';
import type { IncomingMessage, RequestListener, Server, ServerResponse } from 'node:http';
import { join } from 'node:path';
import { type LevelWriter, StoreFailure } from './level-writer.js';

const RETRY_MS = 250;
/** For the new manifest, and the first writes. */
const SPARE_BYTES = 2 ** 20;

export interface Reopenable {
  readonly location: string;
  readonly status: string;
  open(): Promise<void>;
  /** dynalite has put a `close` that is final in the place of Level's. */
  readonly close: { _original(): Promise<void> };
}

/**
 * After a failed write, LevelDB is sound again only once it has been reopened. That itself needs room, so until there
 * is some the database stays open for reads. Requests wait while it is reopened.
 */
export function reopenAfterFailure(server: Server, db: Reopenable, writer: LevelWriter): void {
  const underWay = new Set<Promise<void>>();
  let recovery: Promise<void> | undefined;
  let triedAt = -Infinity;

  const recover = async (): Promise<void> => {
    try {
      if (!(await hasRoomToOpen(db.location))) return;
      await Promise.all(underWay);
      await db.close._original();
      await db.open();
      writer.failure = undefined;
    } catch (error) {
      writer.failure = new StoreFailure((error as Error).cause ?? error);
    } finally {
      triedAt = performance.now();
      recovery = undefined;
    }
  };

  const [answer] = server.listeners('request') as [RequestListener];
  const admit: RequestListener = (request, response) => {
    if (request.destroyed) return;
    if (db.status !== 'open') return void response.writeHead(500).end(JSON.stringify(writer.failure?.body));
    const ended = endOfWork(request, response);
    underWay.add(ended);
    void ended.then(() => underWay.delete(ended));
    answer(request, response);
    // Its own listener throws, so a client that died in the middle of a request would end the server.
    request.removeAllListeners('error');
  };
  server.off('request', answer).on('request', (request, response) => {
    if (writer.failure !== undefined && performance.now() - triedAt > RETRY_MS) recovery ??= recover();
    if (recovery === undefined) admit(request, response);
    else void recovery.then(() => admit(request, response));
  });
}

/** dynalite works from the end of a request's body until it answers, whether or not its client is still there. */
function endOfWork(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<void>();
  const end = response.end.bind(response);
  response.end = (body?: unknown) => {
    resolve();
    return end(body);
  };
  response.on('close', () => request.readableEnded || resolve());
  return promise;
}

/** Opening writes what the logs hold as a table. */
async function hasRoomToOpen(folder: string): Promise<boolean> {
  let needed = SPARE_BYTES;
  for (const name of await readdir(folder)) {
    if (name.endsWith('.log') || name.startsWith('MANIFEST')) needed += (await stat(join(folder, name))).size;
  }
  const { bavail, bsize } = await statfs(folder);
  return bavail * bsize >= needed;
}
