import { type Log, StartupError, isOutage, pause, waitAtMost } from '#runtime';
import {
  type Deployment,
  type Mismatch,
  RUN_MIGRATE,
  assertRecordedPrefix,
  describeMismatches,
  mismatchAtStart,
} from './mismatch.js';
import type { StoreSet } from './store-set.js';
import type { Store } from './store.js';

/** A store that takes longer to answer does not hold up the start. */
const START_WAIT_MS = 3000;
/** Short, since the service uses a store from the moment that it is back. */
const OUTAGE_RETRY_MS = 200;
const FAULT_RETRY_MS = 5000;

/** Checks, for `serve`, that the stores are those of its database's deployment. */
export class StoreVerifier implements Disposable {
  private readonly stopping = new AbortController();

  constructor(
    private readonly stores: StoreSet,
    private readonly deployment: Deployment,
    private readonly log: Log,
  ) {}

  /**
   * Rejects if a store is not this deployment's. A store that is out of reach does not stop the start: it is asked
   * again until it answers, and a mismatch found then goes to `onLateMismatch`.
   */
  async verify(onLateMismatch: (message: string) => void): Promise<void> {
    this.assertRecorded();
    const found: Mismatch[] = [];
    let report = (mismatch: Mismatch): void => void found.push(mismatch);
    const firstTries = this.stores.all
      .filter(({ role }) => role !== 'optional')
      .map(
        (store) =>
          new Promise<void>((tried) => {
            void this.checkUntilAnswered(store, tried).then((mismatch) => {
              if (mismatch !== undefined) report(mismatch);
              tried();
            });
          }),
      );
    await waitAtMost(Promise.all(firstTries), START_WAIT_MS);
    if (found.length > 0) throw new StartupError(describeMismatches(found));
    report = (mismatch) => onLateMismatch(describeMismatches([mismatch]));
  }

  [Symbol.dispose](): void {
    this.stopping.abort();
  }

  /** The checks that need only SQL, and so work while every other store is out of reach. */
  private assertRecorded(): void {
    for (const { name, label } of this.stores.lasting) {
      const row = this.deployment.stores.get(name);
      if (row?.state !== 'marked') throw new StartupError(`No migration has set up ${label}. ${RUN_MIGRATE}`);
    }
    assertRecordedPrefix(this.deployment, this.stores.prefix);
  }

  private async checkUntilAnswered(store: Store, onFailure: () => void): Promise<Mismatch | undefined> {
    const { signal } = this.stopping;
    for (let attempt = 0; !signal.aborted; attempt++) {
      try {
        return mismatchAtStart(store, await store.inspect(), this.deployment);
      } catch (err) {
        if (attempt === 0) this.log.warn({ store: store.name, err }, 'cannot yet tell whose a store is');
        onFailure();
        await pause(isOutage(err) ? OUTAGE_RETRY_MS : FAULT_RETRY_MS, signal);
      }
    }
    return undefined;
  }
}
