import assert from 'node:assert/strict';
import { DAY_MS, MINUTE_MS, addDays } from '#core';
import { lowestPassedMark } from '../../src/events/watermark/sender.js';
import * as closing from '../../src/ledger/books/closing.js';
import { Random, times } from '../support/random.ts';
import { CAMPAIGN_ID, Disk, Registry, Table } from './budget-fleet.ts';
import { tokyoDate } from './budget-ledger.ts';
import { ClosingBooks } from './closing-books.ts';
import { CHECK_MS, EventStore, Queue, SendingProcess } from './closing-events.ts';
import { World, forEachSeed } from './world.ts';

const TOKYO_EVENING = Date.parse('2027-03-01T14:58:00Z');
const RULES = { ...closing, lowestPassedMark };

/** A fleet that spends over several days, and what its callers were told. */
class Simulation {
  table = new Table();
  registry = new Registry();
  campaign = { beginAt: 0, endAt: null, timeZone: 'Asia/Tokyo' };
  accepted = [];
  finals = new Map();
  reversals = [];
  erased = new Set();
  lostDisks = [];
  /** The days that have been skipped, and by how much every clock is wrong. */
  skippedMs = 0;
  errorMs = 0;
  sent = 0;

  constructor(seed, rules) {
    this.rules = { ...RULES, ...rules };
    this.random = new Random(seed);
    this.world = new World(TOKYO_EVENING);
    this.queue = new Queue(this);
    this.events = new EventStore(this);
    this.books = new ClosingBooks(this);
  }

  get now() {
    return this.world.now + this.skippedMs + this.errorMs;
  }

  async start() {
    const { world, events, books, random } = this;
    this.processes = await Promise.all(
      times(random.int(1, 3), (index) => this.startOn(new Disk(`disk-${index}`))),
    );
    const every = (ms, action) =>
      world.repeat(
        () => ms,
        () => true,
        action,
      );
    every(500, () => events.ingest());
    every(CHECK_MS, () => events.checkSenders());
    every(1000, () => books.readFiles());
    every(1000, () => this.isWorkerFrozen || books.reconcile(this.now));
    every(700, () => this.askStatements());
    every(1000, () => this.endReversals());
    // A tombstone also lasts 35 days, which covers the data folders that the watermark does not watch.
    every(
      1000,
      () => this.disks().every(({ writer }) => events.isWatched(writer)) && events.dropTombstones(),
    );
  }

  disks() {
    return [...this.lostDisks, ...this.processes.map(({ disk }) => disk)];
  }

  startOn(disk) {
    return SendingProcess.start(this, disk, this.now - this.world.now);
  }

  moveClocks(change) {
    change();
    for (const process of this.processes) process.skewMs = this.now - this.world.now;
  }

  async spend() {
    const process = this.random.pick(this.processes);
    const id = `s${this.sent++}`;
    const spend = {
      id,
      campaignId: CAMPAIGN_ID,
      amount: BigInt(this.random.int(1, 100)),
      userId: `user-of-${id}`,
    };
    if (process.isFrozen) return;
    const [outcome] = await process.processor.spend([spend]);
    if (outcome !== 'accepted') return;
    const accepted = { ...spend, day: process.disk.charges.get(id).day, writer: process.disk.writer };
    this.accepted.push(accepted);
    if (this.random.chance(0.3)) this.reversals.push({ spend: accepted, mark: ++this.events.mark });
    if (this.random.chance(0.7)) return;
    this.erased.add(spend.userId);
    this.events.erase(spend.userId);
  }

  /** As an invoicing job would, whose own clock is right: for days that have ended. */
  askStatements() {
    const yesterday = addDays(tokyoDate(this.now - this.errorMs), -1);
    for (const to of new Set([yesterday, ...this.finals.keys()])) {
      const statement = this.books.statement(to, this.now);
      if (this.finals.has(to))
        assert.deepEqual(statement, this.finals.get(to), `the final statement to ${to} changed`);
      else if (statement.final) {
        assert.ok(statement.net >= this.acceptedThrough(to), `the final statement to ${to} lacks money`);
        this.finals.set(to, statement);
      }
    }
  }

  acceptedThrough(to) {
    return this.accepted.reduce((sum, { day, amount }) => sum + (day <= to ? amount : 0n), 0n);
  }

  endReversals() {
    this.reversals = this.reversals.filter(({ spend: { id, writer }, mark }) => {
      if (this.books.spendIds.has(id)) return false;
      if (!this.books.hasAllCharges(mark, this.now)) return true;
      const isWrittenOff = !this.events.isWatched(writer) && this.table.item.holdings[writer]?.lease === 0n;
      assert.ok(isWrittenOff, `a reversal called ${String(id)} unknown`);
      return false;
    });
  }

  mishap() {
    const { random, world, queue } = this;
    const index = random.int(0, this.processes.length - 1);
    const process = this.processes[index];
    const lasting = (...flags) => {
      for (const [target, flag] of flags) target[flag] = true;
      world.after(random.int(1, 20) * 1000, () => flags.forEach(([target, flag]) => (target[flag] = false)));
    };
    const replace = (disk) => {
      if (process.store.dead) return;
      process.kill();
      if (disk !== process.disk) this.lostDisks.push(process.disk);
      world.after(random.int(0, 20) * 1000, async () => (this.processes[index] = await this.startOn(disk)));
    };
    const damageNextFile = () => {
      this.events.ingest();
      const file = this.events.files.at(-1);
      if (file?.isRead === false) lasting([file, 'isDamaged']);
    };
    const runClocksAhead = () => {
      this.moveClocks(() => (this.errorMs = 36 * DAY_MS));
      world.after(3000, () => this.moveClocks(() => (this.errorMs = 0)));
    };
    random.pick([
      () => lasting([queue, 'isUnread']),
      () => queue.replayDeadLetters(),
      () => replace(process.disk),
      () => replace(new Disk(`disk-${index}-${world.now}`)),
      () => lasting([process, 'isUnheard']),
      () => lasting([process, 'isUnheard'], [process, 'isFrozen'], [process.store, 'cutOff']),
      () => lasting([this, 'isWorkerFrozen']),
      damageNextFile,
      runClocksAhead,
      () => this.books.settle('charge', this.now),
    ])();
  }
}

async function simulate(seed, rules = {}) {
  const simulation = new Simulation(seed, rules);
  const { world, random, queue, table, books, events } = simulation;
  await simulation.start();
  table.faultRate = random.pick([0, 0.1]);
  queue.deadLetterRate = random.pick([0, 0, 0.05]);
  const during = (ms, gap, action) => {
    const end = world.now + ms;
    world.repeat(gap, () => world.now < end, action);
  };

  for (let day = 0; day < 3; day++) {
    during(
      25_000,
      () => random.int(1, 60) * 100,
      () => simulation.mishap(),
    );
    during(
      random.pick([3000, 25_000]),
      () => random.int(1, 20) * 100,
      () => void simulation.spend(),
    );
    await world.run(10_000);
    // Past midnight and the delay of closing, and then on to the next evening.
    simulation.moveClocks(() => (simulation.skippedMs += 10 * MINUTE_MS));
    await world.run(15_000);
    simulation.moveClocks(() => (simulation.skippedMs += DAY_MS - 10 * MINUTE_MS - 25_000));
  }

  // The faults end and the lost folders return. Every day must then become final, with exactly what was accepted.
  table.faultRate = queue.deadLetterRate = 0;
  queue.replayDeadLetters();
  await world.run(21_000);
  for (const disk of simulation.lostDisks.splice(0))
    simulation.processes.push(await simulation.startOn(disk));
  await world.run(10_000);
  simulation.moveClocks(() => (simulation.skippedMs += 10 * MINUTE_MS));
  await world.run(30_000);
  const to = addDays(tokyoDate(simulation.now), -1);
  const { final, net } = books.statement(to, simulation.now);
  // Spend that was accepted while the clocks were ahead belongs to a day that is yet to come.
  assert.deepEqual(
    { final, net, spent: table.item.spent },
    { final: true, net: simulation.acceptedThrough(to), spent: simulation.acceptedThrough('9999') },
  );
  assert.deepEqual(simulation.reversals, []);
  const stored = events.files.flatMap(({ charges }) => charges.map(({ userId }) => userId));
  assert.ok(!stored.some((userId) => simulation.erased.has(userId)), 'an erased user is stored');
  return simulation.finals.size;
}

test('through faults, what is final never changes or lacks money, no spend is called unknown, and no erased user returns', async () => {
  const finals = await forEachSeed(100, simulate);
  // Days became final while the faults went on, and not only at the end.
  expect(finals.filter((count) => count > 3).length).toBeGreaterThan(finals.length / 4);
}, 600_000);

test('a day that a clock ahead has closed is not final while later spend for it is in the queue', () =>
  simulate(201).then((finals) => expect(finals).toBeGreaterThan(0)));

test.each([
  [
    'a day that closes although the budget has more than the ledger',
    { decideClosing: (facts) => ignoreDifference(closing.decideClosing(facts)) },
    /lacks money/,
  ],
  ['a statement that does not read the budget', { firstUntoldDay: () => undefined }, /lacks money/],
  [
    'a closed day that cannot be opened again',
    {
      bookingDay: (row, day) => closing.bookingDay({ ...row, finalThrough: row.closedThrough }, day),
      reopened: wakeOnly,
    },
    /lacks money|final: false/,
  ],
  ['late money that is booked on a final day', { bookingDay: (_row, day) => day }, /changed/],
  ['a watermark that does not wait for the queue', { lowestPassedMark: () => Infinity }, /unknown|erased/],
])(
  'the checker catches %s',
  async (_name, rules, message) => {
    await expect(forEachSeed(100, (seed) => simulate(seed, rules))).rejects.toThrow(message);
  },
  600_000,
);

function ignoreDifference(decision) {
  return decision.outcome === 'needs_mark' ? { outcome: 'close', settle: 0n } : decision;
}

function wakeOnly(row) {
  return { ...row, reconcileAt: 0 };
}
