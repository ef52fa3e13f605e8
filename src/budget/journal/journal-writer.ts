import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Transaction, WriterReply, WriterRequest } from './writer-protocol.js';

/** Commits to the journal's file on a thread of its own, in order, so that the event loop never waits for the disk. */
export class JournalWriter {
  /** Whether the last transaction failed. */
  isFailing = false;
  private thread: Worker | undefined;
  private readonly waiting: ((reply: WriterReply) => void)[] = [];

  constructor(private readonly path: string) {}

  /** Resolves once the transaction is synced. */
  commit(transaction: Transaction): Promise<void> {
    return new Promise((resolve, reject) => {
      this.waiting.push((reply) => {
        this.isFailing = reply !== null;
        if (reply === null) resolve();
        else reject(Object.assign(new Error(reply.message), reply));
      });
      // The thread starts with the first write, since a worker's journal may never have one.
      (this.thread ??= this.start()).postMessage(transaction);
    });
  }

  async close(): Promise<void> {
    if (this.thread === undefined) return;
    this.thread.postMessage('close' satisfies WriterRequest);
    await once(this.thread, 'exit');
  }

  private start(): Worker {
    const thread = new Worker(new URL('./writer-main.js', import.meta.url), {
      workerData: this.path,
      name: 'journal',
      execArgv: [],
    });
    thread.on('message', (reply: WriterReply) => this.waiting.shift()?.(reply));
    // It could not open the file, as on a full disk. The next write starts another.
    thread.on('error', ({ message, code }: NodeJS.ErrnoException) => {
      this.thread = undefined;
      for (const answer of this.waiting.splice(0)) answer({ message, code });
    });
    return thread;
  }
}
