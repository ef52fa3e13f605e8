import { open, readdir } from 'node:fs/promises';
import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import { join } from 'node:path';
import { type LevelWriter, StoreFailure } from './level-writer.js';

const WRITE_TARGET = /\.(PutItem|UpdateItem|DeleteItem|BatchWriteItem|CreateTable)$/;

/**
 * Holds back the reply to each write until LevelDB's log is on disk. dynalite never syncs, so a power loss could
 * undo a report or a claim that Endcap had been told was stored.
 */
export function syncBeforeReplying(server: Server, folder: string, writer: LevelWriter): void {
  const replies: ((isSynced: boolean) => void)[] = [];
  let syncing = false;
  const syncAndReply = async (): Promise<void> => {
    for (syncing = true; replies.length > 0;) {
      const covered = replies.splice(0);
      const failure = await syncLogs(folder).catch((error: unknown) => new StoreFailure(error));
      // A later sync may succeed without having stored these writes, so the log must not be added to.
      writer.failure ??= failure;
      for (const reply of covered) reply(failure === undefined);
    }
    syncing = false;
  };
  server.prependListener('request', (request: IncomingMessage, response: ServerResponse) => {
    if (!WRITE_TARGET.test(String(request.headers['x-amz-target']))) return;
    const end = response.end.bind(response);
    response.end = (body?: unknown) => {
      replies.push((isSynced) => (isSynced ? end(body) : response.destroy()));
      if (!syncing) void syncAndReply();
      return response;
    };
  });
}

async function syncLogs(folder: string): Promise<undefined> {
  for (const name of (await readdir(folder)).filter((file) => file.endsWith('.log'))) {
    // A log that has gone has been merged into a table, which LevelDB does sync.
    await using log = await open(join(folder, name)).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'ENOENT') throw error;
      return undefined;
    });
    await log?.datasync();
  }
}
