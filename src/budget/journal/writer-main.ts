import { parentPort, workerData } from 'node:worker_threads';
import Database, { type Statement } from 'better-sqlite3';
import type { Transaction, WriterReply, WriterRequest } from './writer-protocol.js';

// The thread behind JournalWriter.

const db = new Database(workerData as string);
// Rows are only appended, so the default 16 MB of cache would hold little of use.
db.exec('PRAGMA synchronous = FULL; PRAGMA cache_size = -1024');
const statements = new Map<string, Statement>();

const commit = db.transaction((transaction: Transaction) => {
  for (const [sql, ...parameters] of transaction) {
    let statement = statements.get(sql);
    if (statement === undefined) statements.set(sql, (statement = db.prepare(sql)));
    statement.run(parameters);
  }
});

function tryCommit(transaction: Transaction): WriterReply {
  try {
    commit(transaction);
    return null;
  } catch (error) {
    const { message, code } = error as NodeJS.ErrnoException;
    return { message, code };
  }
}

parentPort?.on('message', (request: WriterRequest) => {
  if (request !== 'close') return parentPort?.postMessage(tryCommit(request));
  db.close();
  parentPort?.close();
});
