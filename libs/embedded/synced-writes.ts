import { open, readdir } from 'node:fs/promises';
import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import { join } from 'node:path';

const WRITE_TARGET = /\.(PutItem|UpdateItem|DeleteItem|BatchWriteItem|CreateTable)$/;

/**
 * Holds back the reply to each write until LevelDB's log is on disk. dynalite never syncs, so a power loss could
 * undo a report or a claim that Endcap had been told was stored.
 */
export function syncBeforeReplying(server: Server, folder: string): void {
  const replies: (() => void)[] = [];
  let syncing = false;
  const syncAndReply = async (): Promise<void> => {
    for (syncing = true; replies.length > 0;) {
      const covered = replies.splice(0);
      await syncLogs(folder);
      for (const reply of covered) reply();
    }
    syncing = false;
  };
  server.prependListener('request', (request: IncomingMessage, response: ServerResponse) => {
    if (!WRITE_TARGET.test(String(request.headers['x-amz-target']))) return;
    const end = response.end.bind(response);
    response.end = (body?: unknown) => {
      replies.push(() => end(body));
      // A disk that cannot sync ends the process, as it would a database.
      if (!syncing) void syncAndReply();
      return response;
    };
  });
}

async function syncLogs(folder: string): Promise<void> {
  for (const name of (await readdir(folder)).filter((file) => file.endsWith('.log'))) {
    // A log that has gone has been merged into a table, which LevelDB does sync.
    await using log = await open(join(folder, name)).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'ENOENT') throw error;
      return undefined;
    });
    await log?.datasync();
  }
}
