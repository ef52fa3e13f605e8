export interface Operation {
  readonly type: 'put' | 'del';
  readonly key: string;
  readonly value?: string;
}

/** The methods that abstract-level leaves to a store. They take keys and values already encoded. */
export interface LevelInternals {
  _put(key: string, value: string): Promise<void>;
  _del(key: string): Promise<void>;
  _batch(operations: readonly Operation[], options: object): Promise<void>;
  _clear(range: object): Promise<void>;
}

/** dynalite answers with an error of this shape. Any other ends its thread. */
export class StoreFailure extends Error {
  readonly statusCode = 500;
  readonly body: object;

  constructor(cause: unknown) {
    super(`The embedded store cannot write: ${(cause as Error).message}`, { cause });
    this.body = { __type: 'com.amazonaws.dynamodb.v20120810#InternalServerError', message: this.message };
  }
}

/**
 * Takes over a LevelDB's writes, so that none follows one that failed. LevelDB would append it behind the torn record
 * in its log, report success, and drop it at the next start. The writes of one tick are stored together or not at all.
 */
export class LevelWriter {
  /** While this is set, every write fails. It may be cleared once the database has been opened again. */
  failure: StoreFailure | undefined;
  private last: Promise<unknown> = Promise.resolve();
  private gathering: { readonly operations: Operation[]; readonly stored: Promise<void> } | undefined;
  private readonly storeBatch: LevelInternals['_batch'];

  constructor(db: LevelInternals) {
    this.storeBatch = db._batch.bind(db);
    const clear = db._clear.bind(db);
    db._put = (key, value) => this.add([{ type: 'put', key, value }]);
    db._del = (key) => this.add([{ type: 'del', key }]);
    db._batch = (operations) => this.add(operations);
    db._clear = (range) => this.inTurn(() => clear(range));
  }

  private add(more: readonly Operation[]): Promise<void> {
    if (this.gathering === undefined) {
      const operations: Operation[] = [];
      const close = (): void => void (this.gathering = undefined);
      this.last = this.last.then(close);
      this.gathering = { operations, stored: this.inTurn(() => this.storeBatch(operations, {})) };
    }
    this.gathering.operations.push(...more);
    return this.gathering.stored;
  }

  private inTurn(write: () => Promise<void>): Promise<void> {
    const written = this.last.then(async () => {
      if (this.failure !== undefined) throw this.failure;
      await write().catch((error: unknown) => {
        throw (this.failure = new StoreFailure(error));
      });
    });
    this.last = written.catch(() => undefined);
    return written;
  }
}
