import assert from 'node:assert/strict';
import { DAY_MS, addDays } from '#core';
import { NO_BUDGET } from '../../src/budget/lease/budget.js';
import { lowestPassedMark } from '../../src/events/watermark/sender.js';
import * as closing from '../../src/ledger/books/closing.js';
import { Random, times } from '../support/random.ts';
import { CAMPAIGN_ID, Disk, Table } from './budget-fleet.ts';
import { tokyoDate } from './budget-ledger.ts';
import { ClosingBooks } from './closing-books.ts';
import { CHECK_MS, EventStore, Queue } from './closing-events.ts';
import { FencingRegistry, Heartbeats, QueueProcess, Settler } from './lost-folders-fleet.ts';
import { World, forEachSeed } from './world.ts';

const TOKYO_MIDNIGHT = Date.parse('2027-03-01T15:00:00Z');
const TROUBLE_MS = 80_000;
const OUTAGES = [
  ['isPaused'],
  ['isCutOffFromSql'],
  ['isCutOffFromDynamo'],
  ['isCutOffFromQueue'],
  ['isCutOffFromSql', 'isCutOffFromDynamo'],
];

function sumsByDay(charges) {
  const sums = {};
  for (const { day, micros } of charges) sums[day] = (sums[day] ?? 0n) + micros;
  return sums;
}

/** A fleet with `queue` whose data folders are thrown away, and what its callers were told. */
class Simulation {
  table = new Table();
  registry = new FencingRegistry(this);
  heartbeats = new Heartbeats();
  campaign = { beginAt: 0, endAt: null, timeZone: 'Asia/Tokyo' };
  /** By id, the charges that were answered `accepted` or `duplicate`. */
  promised = new Map();
  processes = [];
  workerSkewMs = 0;
  lateCharges = 0;
  #serial = 0;
  #kinds;

  constructor(seed, rules) {
    this.rules = { ...closing, lowestPassedMark, ...rules };
    this.random = new Random(seed);
    this.world = new World(TOKYO_MIDNIGHT - 12_000);
    this.queue = new Queue(this);
    this.events = new EventStore(this);
    this.books = new ClosingBooks(this);
    this.settler = new Settler(this);
  }

  commitMs = () => this.random.pick([0, 1, 30]);

  counts = (charge) => {
    const counts = this.registry.counts(charge.split(':')[0]);
    if (!counts) this.lateCharges++;
    return counts || this.rules.fences === false;
  };

  every(ms, goesOn, action) {
    this.world.repeat(() => ms, goesOn, action);
  }

  async start(caps) {
    const { events, books, random } = this;
    this.table.item = { ...NO_BUDGET, ...caps };
    await Promise.all(times(random.int(1, 3), (index) => this.startAt(index, this.freshDisk())));
    const always = () => true;
    this.every(500, always, () => events.ingest());
    this.every(CHECK_MS, always, () => events.checkSenders());
    this.every(1000, always, () => books.readFiles());
    this.every(1000, always, () => this.settler.reconcile(this.world.now + this.workerSkewMs));
  }

  freshDisk() {
    return new Disk(`disk-${this.#serial++}`);
  }

  async startAt(index, disk) {
    this.processes[index] = await QueueProcess.start(this, disk, this.random.int(-8000, 8000));
  }

  /** A caller that has no answer asks the same instance once more. */
  async spend() {
    const { random } = this;
    const process = random.pick(this.processes);
    const spend = { id: `s${this.#serial++}`, campaignId: CAMPAIGN_ID, amount: BigInt(random.int(1, 100)) };
    for (let attempt = 0; attempt < 2 && !process.isPaused && !process.store.dead; attempt++) {
      const [outcome] = await process.processor.spend([spend]).catch(() => []);
      if (outcome === 'accepted' || outcome === 'duplicate')
        this.promised.set(spend.id, { micros: spend.amount, day: process.disk.charges.get(spend.id).day });
      if (outcome !== undefined) return;
    }
  }

  /** As an orchestrator would: mostly on a fresh folder, and sometimes on the old one, which may be written off by then. */
  replaceStopped() {
    const { random, world } = this;
    for (const [index, process] of this.processes.entries()) {
      if (!process.store.dead || process.isBeingReplaced) continue;
      process.isBeingReplaced = true;
      const isKept = random.chance(0.3);
      world.after(
        random.int(0, isKept ? 30 : 3) * 1000,
        () => void this.startAt(index, isKept ? process.disk : this.freshDisk()),
      );
    }
  }

  killWithUnsent(process) {
    if (process.isSuffering) return;
    void process.suffer([['isCutOffFromQueue'], this.random.int(1, 8) * 1000]).then(() => process.kill());
  }

  mishap() {
    const { random, world, queue } = this;
    const process = random.pick(this.processes);
    if (process.isSuffering) return;
    const durationMs = random.pick([random.int(1, 20), random.int(25, 40)]) * 1000;
    const lasting = (target, field, value) => {
      const before = target[field];
      if (before === value) return;
      target[field] = value;
      world.after(durationMs / 2, () => (target[field] = before));
    };
    const outage = (ms) => [random.pick(OUTAGES), ms];
    const suffer = () =>
      void process.suffer(outage(random.int(0, 3000)), outage(durationMs), outage(random.int(0, 5000)));
    const mishaps = [
      suffer,
      () => void process.suffer([['isCutOffFromSql'], durationMs]),
      () => void process.suffer([['isPaused'], durationMs], [['isCutOffFromSql'], 10_000]),
      () => void process.suffer([['isCutOffFromQueue'], 3000], [['isPaused'], durationMs]),
      () => this.killWithUnsent(process),
      () => process.kill(),
      () => void process.shutDown(),
      () => lasting(queue, 'isUnread', true),
      () => queue.replayDeadLetters(),
      () => lasting(this, 'workerSkewMs', 3 * DAY_MS),
    ];
    // Each run has a few kinds, so that in some a long fault is not cut short by a kill.
    this.#kinds ??= times(random.int(1, 8), () => random.int(0, mishaps.length - 1));
    mishaps[random.pick(this.#kinds)]();
  }
}

async function simulate(seed, rules = {}) {
  const simulation = new Simulation(seed, rules);
  const { world, random, queue, table, books, events, registry, promised } = simulation;
  const caps = random.pick([{}, { total: 6000n }, { daily: 2500n }, { total: 9000n, daily: 6000n }]);
  await simulation.start(caps);
  table.faultRate = random.pick([0, 0.1]);
  queue.deadLetterRate = random.pick([0, 0, 0.02]);
  const end = world.now + TROUBLE_MS;
  const isTroubled = () => world.now < end;
  world.repeat(
    () => random.int(1, 80) * 100,
    isTroubled,
    () => simulation.mishap(),
  );
  simulation.every(random.pick([200, 200, 2500]), isTroubled, () => void simulation.spend());
  simulation.every(1000, isTroubled, () => simulation.replaceStopped());
  // Each at its own midnight.
  for (const process of simulation.processes.filter(() => random.chance(0.4)))
    world.after(TOKYO_MIDNIGHT - process.clock.now() - 1500, () => simulation.killWithUnsent(process));
  await world.run(TROUBLE_MS + 31_000);

  // The faults end, every folder is lost, and nobody settles anything.
  table.faultRate = queue.deadLetterRate = 0;
  queue.replayDeadLetters();
  for (const process of simulation.processes) process.kill();
  await world.run(45_000);
  const stored = events.files.flatMap(({ charges }) => charges);
  const missing = [...promised.keys()].filter((id) => !books.spendIds.has(id));
  assert.deepEqual(missing, [], 'accepted spend is missing');
  const days = sumsByDay(stored);
  const total = Object.values(days).reduce((sum, micros) => sum + micros, 0n);
  const { holdings, spent, spentByDay } = table.item;
  assert.deepEqual(holdings, {}, 'a lease has not come back');
  assert.equal(spent, total, 'the budget and the ledger differ');
  const budgetDays = Object.fromEntries(Object.entries(spentByDay).filter(([, micros]) => micros !== 0n));
  assert.deepEqual(budgetDays, days, 'the budget has spend on another day than the ledger');
  assert.ok(total <= (caps.total ?? total), 'the total cap was passed');
  assert.ok(
    Object.values(days).every((sum) => sum <= (caps.daily ?? sum)),
    'a daily cap was passed',
  );
  const left = [registry.records, simulation.heartbeats.items, events.senders, books.accepted];
  assert.deepEqual(
    left.flatMap((rows) => [...rows.keys()]),
    [],
    'rows of lost folders are left',
  );

  simulation.workerSkewMs = 5 * DAY_MS;
  await world.run(5000);
  const { final, net } = books.statement(addDays(tokyoDate(world.now), 3), world.now + 5 * DAY_MS);
  assert.deepEqual({ final, net }, { final: true, net: total }, 'the statement differs from the charges');
  return {
    settled: simulation.settler.settledFolders,
    late: simulation.lateCharges,
    promised: promised.size,
  };
}

test('lost folders settle by themselves: no accepted spend is missing, no cap is passed, and nothing is left', async () => {
  const runs = await forEachSeed(100, simulate);
  const share = (field) => runs.filter((run) => run[field] > 0).length / runs.length;
  // The runs did meet what the test is about.
  expect(share('promised')).toBeGreaterThan(0.9);
  expect(share('settled')).toBeGreaterThan(0.5);
  expect(share('late')).toBeGreaterThan(0.02);
}, 600_000);

test.each([
  ['workers that go by SQL alone', { readsHeartbeats: false }, /accepted spend is missing/],
  [
    'a lock that never lapses',
    { process: { isHeld: () => true } },
    /accepted spend is missing|lease has not/,
  ],
  [
    'a fence that does not wait for the queue',
    { awaitsSenders: false },
    /accepted spend is missing|lease has not/,
  ],
  ['a late charge that counts', { fences: false }, /budget and the ledger differ/],
  [
    'an answer that does not wait for the queue',
    { process: { queue: undefined } },
    /accepted spend is missing/,
  ],
  [
    'a holding that changes its day with spends unsent',
    { process: { drainOutbox: undefined } },
    /another day/,
  ],
])(
  'the checker catches %s',
  async (_name, rules, message) => {
    await expect(forEachSeed(100, (seed) => simulate(seed, rules))).rejects.toThrow(message);
  },
  600_000,
);
