import { JournalLock } from '../../src/budget/journal/journal-lock.js';
import { LeaseHolders } from '../../src/budget/lease/lease-holders.js';
import { BudgetStore } from '../../src/budget/lease/budget-store.js';
import { NO_BUDGET } from '../../src/budget/lease/budget.js';
import { advertiserTerms } from '../../src/budget/lease/limits.js';
import { SpendProcessor } from '../../src/budget/spend/spend-processor.js';
import { callOver } from './world.ts';

export const CAMPAIGN_ID = 'sale';
export const INTERVAL_MS = 1000;
export const ADVERTISER_TERMS = advertiserTerms('UTC');
const NEVER = new Promise(() => undefined);

/** DynamoDB's items, and how bad the way to them is. Most simulations have one. */
export class Table {
  items = new Map();
  faultRate = 0;
  onWrite = () => undefined;

  get item() {
    return this.get(CAMPAIGN_ID);
  }

  set item(budget) {
    this.items.set(CAMPAIGN_ID, budget);
  }

  get(budgetId) {
    return this.items.get(budgetId) ?? NO_BUDGET;
  }

  put(budget, budgetId = CAMPAIGN_ID) {
    if (budget.version !== this.get(budgetId).version + 1) return false;
    this.items.set(budgetId, budget);
    this.onWrite(budget, budgetId);
    return true;
  }
}

export class SimulatedStore extends BudgetStore {
  /** A dead process hears no reply, though what it has sent may still land. */
  dead = false;
  cutOff = false;

  constructor({ world, random, table }) {
    super();
    Object.assign(this, { world, random, table });
  }

  read(budgetId = CAMPAIGN_ID) {
    return this.call(() => this.table.get(budgetId));
  }

  write(budgetId, budget) {
    return this.call(() => this.table.put(budget, budgetId));
  }

  backOff(attempt) {
    return this.world.sleep(this.random.int(1, Math.min(40, 2 << attempt)) * 5);
  }

  call(apply) {
    if (this.dead) return NEVER;
    return callOver(this.world, this.random, this.cutOff ? 1 : this.table.faultRate, apply).finally(() =>
      this.dead ? NEVER : undefined,
    );
  }
}

/** SQL's record of which process runs on each journal. */
export class Registry {
  records = new Map();

  add(writer, lockMs) {
    if (!this.records.has(writer))
      this.records.set(writer, { writer, generation: 0, owner: '', lockMs, isLost: false });
  }

  read(writer) {
    return this.records.get(writer);
  }

  replace(writer, expected, next) {
    const record = this.records.get(writer);
    const matches = Object.entries({ ...expected, isLost: false }).every(
      ([field, value]) => record?.[field] === value,
    );
    if (matches) this.records.set(writer, { ...record, ...next });
    return matches;
  }
}

/** A data folder's journal. It outlives processes. */
export class Disk {
  failing = false;
  generation = 0;
  charges = new Map();
  /** The ids that it still remembers. */
  amounts = new Map();
  sequences = new Map();
  /** Charges that the ledger has yet to get. */
  unsent = [];
  sequence = 0;
  totals = new Map();
  registered = new Set();

  constructor(writer) {
    this.writer = writer;
  }

  copy() {
    return Object.assign(new Disk(), structuredClone(this), { failing: false });
  }

  nextGeneration(mayBeWrittenOff) {
    this.mayBeWrittenOff = mayBeWrittenOff;
    return ++this.generation;
  }

  get lastSequence() {
    return this.sequence;
  }

  get sentThrough() {
    return this.unsent.length === 0 ? this.sequence : Number(this.unsent[0].charge.split(':')[1]) - 1;
  }

  findEarlier(_campaignId, id) {
    return this.amounts.has(id)
      ? { amount: this.amounts.get(id), sequence: this.sequences.get(id) }
      : undefined;
  }

  commit(spends, totals, acceptedAt) {
    if (this.failing) throw new Error('disk full');
    for (const { spend, day } of spends) {
      this.amounts.set(spend.id, spend.amount);
      this.charges.set(spend.id, { day, acceptedAt });
      const charge = `${this.writer}:${++this.sequence}`;
      this.sequences.set(spend.id, this.sequence);
      this.unsent.push({
        charge,
        campaignId: spend.campaignId,
        spendId: spend.id,
        micros: spend.amount,
        userId: spend.userId,
        acceptedAt,
        day,
        windowMs: Infinity,
        correction: null,
      });
    }
    for (const { budgetId, total } of totals) {
      this.totals.set(budgetId, total);
      this.registered.add(budgetId);
    }
  }

  totalOf(budgetId) {
    return this.totals.get(budgetId) ?? 0n;
  }

  registeredBudgets() {
    return [...this.registered];
  }

  deregister(budgetIds) {
    if (this.failing) throw new Error('disk full');
    for (const budgetId of budgetIds) this.registered.delete(budgetId);
  }
}

/** One process's way to its disk. A commit takes a moment, in which the process may be killed or the disk may fail. */
function journalOn(disk, { world, commitMs }, store) {
  const journal = Object.create(disk);
  const commit = async (spends, holders, acceptedAt) => {
    const totals = holders.map(({ budgetId, total }) => ({ budgetId, total }));
    await (commitMs && world.sleep(commitMs()));
    if (store.dead) await NEVER;
    journal.committing = undefined;
    journal.isFailing = disk.failing;
    disk.commit(spends, totals, acceptedAt);
  };
  return Object.assign(journal, {
    commit: (...group) => (journal.committing = commit(...group)),
    deregister: async (budgetIds) => disk.deregister(budgetIds),
    hasUnsent: () => disk.unsent.length > 0 || journal.committing !== undefined,
  });
}

/** One process: the product's spend processor and lease holders, on the schedule that the flusher and the monitor keep. */
export class Process {
  /** Frozen, or cut off from SQL. */
  isUnheard = false;
  isReplaced = false;
  /** While it is set, no timer runs. */
  isPaused = false;

  /** Undefined if the folder is refused as a copy. One that has been written off gets a new journal. */
  static async start(simulation, disk, skewMs) {
    const process = new this(simulation, disk, skewMs);
    const outcome = await process.lock.acquire();
    if (outcome === 'lost') return this.start(simulation, new Disk(`${disk.writer}+`), skewMs);
    return outcome === 'acquired' ? process.run() : undefined;
  }

  constructor(simulation, disk, skewMs) {
    const campaign = { advertiserId: null, revision: 1, ...simulation.campaign };
    const { world, random, books, intervalMs = INTERVAL_MS } = simulation;
    Object.assign(this, { simulation, books, disk, skewMs, intervalMs });
    const startedAt = world.now;
    this.store = new SimulatedStore(simulation);
    this.clock = { now: () => world.now + this.skewMs, monotonic: () => world.now - startedAt };
    const { store, clock } = this;
    const { queue, drainOutbox, isHeld = (lock) => lock.isHeld, ...locking } = this.durability();
    const lock = (this.lock = new JournalLock(disk, { ...locking, clock, owner: String(random.next()) }));
    const holdsLock = () => !this.isReplaced && isHeld(lock);
    const journal = journalOn(disk, simulation, store);
    this.holders = new LeaseHolders(journal, {
      writer: disk.writer,
      store,
      clock,
      intervalMs,
      termsOf: (budgetId) => (budgetId.startsWith('@') ? ADVERTISER_TERMS : campaign),
      lock: {
        get isHeld() {
          return holdsLock();
        },
        get durability() {
          return lock.durability;
        },
      },
      drainOutbox,
      isUnheard: () => this.isUnheard,
      onChange: (_campaignId, day) => this.announce(day),
      onCopyDetected: () => (this.isReplaced = true),
      onFailure: () => undefined,
    });
    this.processor = new SpendProcessor({
      journal,
      queue,
      holders: this.holders,
      clock,
      advertiserTerms: ADVERTISER_TERMS,
      campaign: () => campaign,
      takesSpend: (_campaign, atMs, nowMs) => (atMs ?? nowMs) < (campaign.endAt ?? Infinity),
      afterThisTurn: (serve) => world.after(0, () => store.dead || serve()),
      onJournalFailure: () => undefined,
    });
  }

  /** What the setting of durability changes. This is `disk`. */
  durability() {
    return { registry: this.simulation.registry, lockMs: null };
  }

  /** Runs a background task, which may fail. */
  every(gap, task) {
    const attempt = async () => this.isPaused || task();
    this.simulation.world.repeat(
      gap,
      () => !this.store.dead,
      () => void attempt().catch(() => undefined),
    );
  }

  run() {
    const { world, random, budgetIds = [CAMPAIGN_ID] } = this.simulation;
    const { store, holders, lock, intervalMs } = this;
    this.every(
      () => intervalMs / 5,
      () => holders.flushDue(),
    );
    this.every(
      () => intervalMs,
      () => lock.renew().then((isOwner) => (this.isReplaced ||= !isOwner)),
    );
    this.every(
      () => (random.int(1, 20) * intervalMs) / 10,
      () => store.cutOff || this.sendCharges(),
    );
    const refresh = async (budgetId) => {
      const budget = await store.read(budgetId);
      // An eventually consistent read may be old news by the time it is seen.
      await world.sleep(random.pick([0, 0, 500]));
      holders.of(budgetId).observe(budget);
    };
    for (const budgetId of budgetIds)
      this.every(
        () => intervalMs / 2,
        () => refresh(budgetId),
      );
    return this;
  }

  /** Tells SQL of a lease, which only the simulation of closing has. */
  announce() {}

  async sendCharges() {
    this.books.record(this.disk.unsent.splice(0));
  }

  kill() {
    this.store.dead = true;
  }

  async shutDown() {
    await this.holders.retireAll().catch(() => undefined);
    await this.sendCharges();
    await this.holders.retireAll().catch(() => undefined);
    this.kill();
  }
}
