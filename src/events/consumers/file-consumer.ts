import type { TransactionHook } from '#jobs';
import type { Lease } from '#runtime';
import type { EventFile } from '../files/file-rows.js';

/** Something that is made from event files as they arrive. It registers with `FileConsumers`, which remembers what it has read. */
export interface FileConsumer {
  /** Stored with each file that it has yet to read. A new consumer begins with all the live files. */
  readonly name: string;
  /**
   * - `events`: each event once, in the file in which it arrived. That file is kept until then, even if it is merged.
   * - `files`: each live file, merged and rewritten ones too. One that is retired first is passed over.
   * - `changes`: each file when it is added, and again when it is retired. It is kept until then.
   */
  readonly reads: 'events' | 'files' | 'changes';
  /** Which rows it needs, as a condition in DuckDB's SQL. It is spared most of the files that have none. */
  wants?(nowMs: number): string;
  /** The column that says who waits for those rows, so that a file that is set aside holds up nobody else. */
  readonly subjectColumn?: string;
  /** `newest` keeps live events from waiting behind a large import. `oldest` goes by the events' own time. */
  readonly order: 'newest' | 'oldest';
  /** The most that one call of `consume` is given. With one file at a time, several workers share the files. */
  readonly batch: { readonly files: number; readonly events?: number };
  readonly pollMs: number;
  /** A file waits this long before it is offered, and the consumer's passes are this far apart. */
  readonly delayMs?: number;
  /** Ends with `batch.commit`. If it throws, it is given fewer files, and a file that fails alone is set aside. */
  consume(batch: FileBatch): Promise<unknown>;
}

export interface FileBatch {
  readonly files: readonly EventFile[];
  /** Where the consumer stopped in the first file, or 0. */
  readonly position: number;
  readonly lease: Lease;
  /** Records that the files have been read, in one transaction with `change`. With `resumeAt`, they are offered again. */
  readonly commit: (change?: TransactionHook, resumeAt?: number) => Promise<void>;
}
