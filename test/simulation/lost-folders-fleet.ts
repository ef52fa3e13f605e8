import { SilenceWatch } from '../../src/budget/journal/silence-watch.js';
import { settleLostFolders } from '../../src/budget/lease/budget.js';
import { standInFor } from '../../src/events/watermark/sender.js';
import { Registry } from './budget-fleet.ts';
import { SendingProcess } from './closing-events.ts';
import { callOver } from './world.ts';

const LOCK_MS = 5000;
const WATCH_MS = 1000;
const CHECKS_PER_WORKER = 5;
const NEVER = new Promise(() => undefined);

/** The heartbeat items in DynamoDB. */
export class Heartbeats {
  items = new Map();

  read(writer) {
    return this.items.get(writer);
  }

  begin(writer, token) {
    this.items.set(writer, { token, count: 0 });
  }

  raise(writer, next) {
    const { token, count } = this.items.get(writer) ?? {};
    return token === next.token && count < next.count && Boolean(this.items.set(writer, next));
  }

  revoke(writer, last) {
    const { token, count } = this.items.get(writer) ?? {};
    const isSame = token === last.token && count === last.count;
    return isSame && Boolean(this.items.set(writer, { token: 'revoked', count: 0 }));
  }
}

export class FencingRegistry extends Registry {
  constructor(simulation) {
    super();
    this.simulation = simulation;
  }

  recordSilence(writer, silence) {
    if (this.records.has(writer)) this.records.set(writer, { ...this.records.get(writer), silence });
  }

  declareLost(writer, generation) {
    const isDeclared = this.replace(writer, { generation }, { isLost: true });
    if (isDeclared) this.simulation.events.senders.set(writer, standInFor(writer));
    return isDeclared;
  }

  counts(writer) {
    return this.records.has(writer) && this.records.get(writer).fencedIn === undefined;
  }
}

/** The same methods, each called through `call`. */
function remote(target, call) {
  return new Proxy(target, {
    get:
      (_, name) =>
      (...args) =>
        call(() => target[name](...args)),
  });
}

/** An API instance with `queue`. Each of its stores can be cut off alone, and a pause can come at any call. */
export class QueueProcess extends SendingProcess {
  isCutOffFromSql = false;
  isCutOffFromDynamo = false;
  isCutOffFromQueue = false;

  durability() {
    const { registry, heartbeats, rules } = this.simulation;
    const { store } = this;
    store.call = (apply) => this.#call('isCutOffFromDynamo', apply);
    const drain = async () => {
      if (!(await this.sendCharges())) throw new Error('The queue did not confirm.');
    };
    return {
      // A process starts only once SQL answers.
      registry: remote(registry, (apply) =>
        this.isRunning ? this.#call('isCutOffFromSql', apply) : apply(),
      ),
      heartbeats: remote(heartbeats, store.call),
      lockMs: LOCK_MS,
      queue: { isFailing: false, confirm: drain },
      drainOutbox: drain,
      ...rules.process,
    };
  }

  run() {
    this.isRunning = true;
    this.every(
      () => 1000,
      () => this.lock.keepAlive(),
    );
    // As the service does, it takes a moment to stop, and sends what it has meanwhile.
    this.every(
      () => 1000,
      () => this.isReplaced && this.shutDown(),
    );
    return super.run();
  }

  /** Goes through pauses and outages, each a list of flags and a duration. */
  async suffer(...phases) {
    const set = (flags, value) => {
      for (const flag of flags) this[flag] = value;
      this.isUnheard = this.isCutOffFromSql || this.isPaused;
      this.isSuffering = value;
    };
    for (const [flags, durationMs] of phases) {
      set(flags, true);
      await this.simulation.world.sleep(durationMs);
      set(flags, false);
    }
  }

  callQueue(apply) {
    return this.#call('isCutOffFromQueue', apply);
  }

  async #call(cutOffFlag, apply) {
    const { world, random, table } = this.simulation;
    await this.#awake();
    const call = this[cutOffFlag]
      ? world.sleep(random.pick([50, 2000])).then(() => Promise.reject(new Error('cut off')))
      : callOver(world, random, table.faultRate, apply);
    return call.finally(() => this.#awake());
  }

  async #awake() {
    while (this.isPaused && !this.store.dead) await this.simulation.world.sleep(500);
    if (this.store.dead) await NEVER;
  }
}

/** A worker's part. The product's own watch and settlement decide, and the steps in SQL between them are mirrored here. */
export class Settler {
  settledFolders = 0;
  #isChecking = false;

  constructor(simulation) {
    const { world, random, table, registry, heartbeats, rules } = (this.simulation = simulation);
    // Rarer faults than the instances have, since each starts the count of silence again.
    const call = (apply) => callOver(world, random, table.faultRate / 10, apply);
    const clock = { monotonic: () => world.now };
    const seen = rules.readsHeartbeats === false ? new Heartbeats() : heartbeats;
    let watch;
    let checks = 0;
    const check = async () => {
      if (this.#isChecking) return;
      this.#isChecking = true;
      // No worker lasts long enough to declare a journal lost alone.
      if (checks++ % CHECKS_PER_WORKER === 0)
        watch = new SilenceWatch(remote(registry, call), remote(seen, call), clock, WATCH_MS);
      await watch.check(() => call(() => [...registry.records.values()])).catch(() => undefined);
      this.#isChecking = false;
      this.#fenceAndForget();
    };
    world.repeat(
      () => WATCH_MS,
      () => true,
      () => void check(),
    );
  }

  reconcile(nowMs) {
    const { registry, books, table } = this.simulation;
    const writers = new Set([...books.accepted.keys(), ...Object.keys(table.item.holdings)]);
    const final = [...writers].filter((writer) => !registry.records.has(writer) || this.#isRead(writer));
    const finalSums = new Map(final.map((writer) => [writer, books.accepted.get(writer) ?? 0n]));
    this.settledFolders += final.filter((writer) => writer in table.item.holdings).length;
    if (final.length > 0)
      books.edit((budget) => settleLostFolders(budget, { finalSums, onDisk: new Set() }, nowMs));
    for (const writer of final) books.accepted.delete(writer);
    books.reconcile(nowMs);
  }

  #fenceAndForget() {
    const { registry, heartbeats, events, books, rules } = this.simulation;
    for (const record of registry.records.values().filter(({ isLost }) => isLost)) {
      const { writer } = record;
      const isAwaited =
        rules.awaitsSenders !== false && (events.senders.has(writer) || events.isWatched(writer));
      if (!isAwaited) record.fencedIn ??= events.files.length;
      if (!this.#isRead(writer) || books.accepted.has(writer)) continue;
      heartbeats.items.delete(writer);
      registry.records.delete(writer);
    }
  }

  #isRead(writer) {
    const { registry, events } = this.simulation;
    const { fencedIn } = registry.records.get(writer);
    return fencedIn !== undefined && events.files.slice(0, fencedIn).every(({ isRead }) => isRead);
  }
}
