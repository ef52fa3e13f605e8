import assert from 'node:assert/strict';
import { calendarDay } from '#core';
import { AdvertiserSettler } from '../../src/budget/lease/advertiser-settler.js';
import { applyCredits, leasesOf, settle } from '../../src/budget/lease/budget.js';
import { changeCaps, hasLeasePastCaps } from '../../src/budget/lease/caps.js';
import { Random, times } from '../support/random.ts';
import { SlowBooks, sum } from './budget-books.ts';
import {
  ADVERTISER_TERMS,
  Disk,
  INTERVAL_MS,
  Process,
  Registry,
  SimulatedStore,
  Table,
} from './budget-fleet.ts';
import { World, forEachSeed } from './world.ts';

const UTC_MIDNIGHT = Date.parse('2027-03-02T00:00:00Z');
const CAP = 1_000_000;
const SHARED = '@acme';
const CAMPAIGN_IDS = ['a', 'b', 'c'];

/** Three campaigns of one advertiser, and what their callers were told. */
class Simulation {
  budgetIds = [SHARED, ...CAMPAIGN_IDS];
  table = new Table();
  registry = new Registry();
  campaign = { beginAt: 0, endAt: null, timeZone: 'Asia/Tokyo', advertiserId: 'acme' };
  spends = [];
  lostDisks = [];
  violation;
  /** By budget: the accepted spend, each id once and less reversals, and the caps of which any may be in force. */
  told = new Map(this.budgetIds.map((id) => [id, { spent: 0n, caps: [{ capsVersion: 0, total: null }] }]));
  #acceptedIds = new Set();
  commitMs = () => this.random.pick([0, 1, 30]);

  constructor(seed, rules) {
    this.rules = rules;
    this.random = new Random(seed);
    this.world = new World(UTC_MIDNIGHT - 6000);
    this.books = new SlowBooks(this);
    this.operator = new SimulatedStore(this);
    /** What the advertiser had spent under an earlier release. */
    this.earlier = this.told.get(SHARED).spent = BigInt(this.random.pick([0, (CAP / 3) | 0]));
    // The worker's wall clock may be ahead, so that leases which are in use seem silent to it.
    this.skewMs = this.random.pick([0, 0, 6000]);
    this.workerClock = {
      now: () => this.world.now + this.skewMs,
      monotonic: () => this.world.now * (rules.clockRate ?? 1),
    };
    this.settler = new AdvertiserSettler(this.workerClock);
    this.table.onWrite = ({ capsVersion, total }, budgetId) => {
      const { caps } = this.told.get(budgetId);
      if (capsVersion > caps.at(-1).capsVersion) caps.push({ capsVersion, total });
    };
  }

  async start(instances) {
    await this.world.finish(this.reconcile());
    this.processes = await Promise.all(
      times(instances, (index) => Process.start(this, new Disk(`disk-${index}`), 0)),
    );
  }

  async setCap(budgetId, total) {
    const { world, operator } = this;
    const terms = budgetId === SHARED ? ADVERTISER_TERMS : this.campaign;
    let budget = await operator.update(budgetId, (current) => changeCaps(current, { total }, null));
    const [changedAt, { capsVersion }] = [world.now, budget];
    const moment = () => ({
      nowMs: world.now,
      readAtMs: world.now,
      day: calendarDay(terms, world.now),
      terms,
      intervalMs: INTERVAL_MS,
    });
    while (hasLeasePastCaps(budget, moment(), world.now - changedAt)) {
      await world.sleep(100);
      budget = await operator.read(budgetId);
    }
    const told = this.told.get(budgetId);
    told.caps = told.caps.filter((caps) => caps.capsVersion >= capsVersion);
  }

  /** Writes off the campaign's silent leases if there is an `action`, and books what is written off. */
  async settleCampaign(campaignId, action) {
    const { books, table, workerClock } = this;
    const holds = books.acceptedByWriter(campaignId);
    await this.operator.update(campaignId, (budget) => settle(budget, action, holds, workerClock.now()));
    books.bookSettlements(campaignId, table.get(campaignId), workerClock.now());
    return table.get(campaignId);
  }

  /** One round of a worker. */
  async reconcile() {
    const { books, operator } = this;
    const readCampaigns = () => Promise.all(CAMPAIGN_IDS.map((id) => this.settleCampaign(id)));
    const credits = [...books.creditRepeats()];
    await Promise.all(
      this.budgetIds.map((id) => {
        const own = credits.filter(({ campaignId }) => id === SHARED || id === campaignId);
        return operator.update(id, (budget) => applyCredits(budget, own));
      }),
    );
    await readCampaigns();
    await this.settler.settle({
      id: 'acme',
      edit: (change) => operator.update(SHARED, change),
      readBooks: async () => books.ofAdvertiser(this.earlier),
      readCampaigns,
      takeMark: async () => books.takeMark(),
      hasRead: async (mark) => books.hasRead(mark),
      ...this.rules.account,
    });
  }

  async send(process, batch) {
    const outcomes = await process.processor.spend(batch).catch(() => []);
    const { totals } = process.disk;
    assert.equal(
      totals.get(SHARED) ?? 0n,
      sum(CAMPAIGN_IDS.map((id) => totals.get(id) ?? 0n)),
      'a spend is in only one budget',
    );
    return outcomes;
  }

  /** Judged as it reaches the disk, since a request's answer may wait for its other spends, or never come. */
  watch(disk) {
    disk.commit = (spends, ...rest) => {
      Disk.prototype.commit.call(disk, spends, ...rest);
      for (const { id, campaignId, amount } of spends.map(({ spend }) => spend)) {
        if (this.#acceptedIds.has(id)) continue;
        this.#acceptedIds.add(id);
        for (const budgetId of [SHARED, campaignId]) {
          const told = this.told.get(budgetId);
          told.spent += amount;
          if (!told.caps.some(({ total }) => total === null || told.spent <= total))
            this.violation ??= new Error(`${told.spent} is over the cap of ${budgetId}`);
        }
      }
    };
    return disk;
  }

  fresh(amount, campaignId = this.random.pick(CAMPAIGN_IDS)) {
    this.spends.push({ id: `s${this.spends.length}`, campaignId, amount: BigInt(amount) });
    return this.spends.at(-1);
  }

  async demand(durationMs, largest, retryRate) {
    const { random, world } = this;
    const end = world.now + durationMs;
    const next = () =>
      this.spends.length > 0 && random.chance(retryRate)
        ? random.pick(this.spends)
        : this.fresh(random.int(1, largest));
    world.repeat(
      () => random.int(2, 12) * 10,
      () => world.now < end,
      () =>
        void this.send(random.pick(this.processes), times(random.int(1, 3), next)).catch(
          (error) => (this.violation ??= error),
        ),
    );
    await world.run(durationMs);
    if (this.violation) throw this.violation;
  }

  mishap() {
    const { random, world, told } = this;
    const index = random.int(0, this.processes.length - 1);
    const process = this.processes[index];
    const lasting = (target, flag) => {
      target[flag] = true;
      world.after(random.int(1, 60) * 100, () => (target[flag] = false));
    };
    const replace = async (stop, disk) => {
      if (process.replaced) return;
      process.replaced = true;
      if (disk !== process.disk) this.lostDisks.push(process.disk);
      await stop();
      await world.sleep(random.int(0, 50) * 100);
      this.processes[index] = await Process.start(this, this.watch(disk), 0);
    };
    const reverse = () => {
      const ids = this.spends.length === 0 ? [] : times(5, () => random.pick(this.spends).id);
      for (const { campaignId, micros } of this.books.reverse(ids, world.now))
        for (const budgetId of [SHARED, campaignId]) told.get(budgetId).spent -= micros;
    };
    const lower = (budgetId) =>
      this.setCap(budgetId, told.get(budgetId).spent + BigInt(random.int(0, CAP / 10)));
    const mishap = random.pick([
      () => replace(() => process.kill(), process.disk),
      () => replace(() => process.kill(), new Disk(`disk-${index}-${world.now}`)),
      () => replace(() => process.shutDown(), process.disk),
      () => lasting(process.store, 'cutOff'),
      () => lasting(process.disk, 'failing'),
      reverse,
      () => lower(SHARED),
      () => lower(random.pick(CAMPAIGN_IDS)),
      () => this.setCap(random.pick(CAMPAIGN_IDS), null),
      () => Promise.all(CAMPAIGN_IDS.map((id) => this.settleCampaign(id, 'charge'))),
    ]);
    void Promise.resolve(mishap()).catch(() => undefined);
  }

  /** Lets the worker run until the advertiser's budget has no lease out, and has the statement's sum. */
  async assertSettled() {
    await this.world.run(22_000);
    const [shared, ...campaigns] = this.budgetIds.map((id) => this.table.get(id));
    const net = this.earlier + this.books.statement().net + sum(this.books.settlements.values());
    assert.deepEqual(
      {
        spent: shared.spent,
        campaigns: this.earlier + sum(campaigns.map(({ spent }) => spent)),
        ...leasesOf(shared, this.world.now),
      },
      { spent: net, campaigns: net, leased: 0n, unconfirmed: 0n },
    );
    return net;
  }
}

async function simulate(seed, rules = {}) {
  const simulation = new Simulation(seed, rules);
  const { random, world, table, told } = simulation;
  await simulation.start(random.pick([1, 2, 3, 5]));
  for (const { disk } of simulation.processes) simulation.watch(disk);
  await world.finish(simulation.setCap(SHARED, BigInt(CAP)));
  await world.finish(simulation.setCap('a', BigInt(CAP / 4)));
  let round;
  world.repeat(
    () => 1000,
    () => true,
    () =>
      (round ??= simulation
        .reconcile()
        .catch(() => undefined)
        .finally(() => (round = undefined))),
  );

  // Trouble, across the advertiser's midnight.
  table.faultRate = random.pick([0, 0.05, 0.2]);
  const end = world.now + 20_000;
  world.repeat(
    () => random.int(1, 15) * 100,
    () => world.now < end,
    () => simulation.mishap(),
  );
  await simulation.demand(24_000, (CAP / random.pick([30, 150, 400])) | 0, 0.1);
  table.faultRate = 0;
  await world.run(12_000);

  // A person settles the lost folders on the campaigns. Then the folders turn up, and the true amounts replace that.
  await world.finish(
    Promise.all(CAMPAIGN_IDS.map((id) => simulation.settleCampaign(id, random.pick(['charge', 'release'])))),
  );
  await simulation.assertSettled();
  for (const disk of simulation.lostDisks)
    await world.finish((await Process.start(simulation, disk, 0)).shutDown());
  const spent = await simulation.assertSettled();
  assert.equal(spent, told.get(SHARED).spent, 'the statement differs from what was accepted');

  // A prepayment, of which any one campaign can spend the last micro, on any instance. A worker whose clock is
  // ahead counts spend that is on its way to the ledger twice until it arrives, so the clock is put right first.
  simulation.skewMs = 0;
  for (const id of CAMPAIGN_IDS) await world.finish(simulation.setCap(id, null));
  const cap = spent + BigInt(CAP);
  await world.finish(simulation.setCap(SHARED, cap));
  await simulation.demand(1500, CAP / 100, 0);
  await world.run(500);
  const [last, process] = [simulation.fresh(cap - told.get(SHARED).spent), random.pick(simulation.processes)];
  const decide = async (spend) => {
    for (;;) {
      const [outcome] = await simulation.send(process, [spend]);
      if (outcome !== 'retry') return outcome;
      await world.sleep(200);
    }
  };
  assert.equal(await world.finish(decide(last)), 'accepted');
  assert.equal(await world.finish(decide(simulation.fresh(1))), 'advertiser_budget_exhausted');
  if (simulation.violation) throw simulation.violation;
  return simulation.lostDisks.length;
}

test('through faults, neither cap is passed, a spend is in both budgets or neither, and the last micro is spent', async () => {
  const lostDisks = await forEachSeed(60, simulate);
  expect(lostDisks.filter(Boolean).length / lostDisks.length).toBeGreaterThan(0.5);
}, 600_000);

test('the checker catches a lease that is settled before its campaigns are', async () => {
  const rules = { account: { readCampaigns: async () => [] } };
  await expect(forEachSeed(60, (seed) => simulate(seed, rules))).rejects.toThrow(/over the cap of @acme/);
}, 600_000);

test('a thousand campaigns cost their advertiser’s item a few writes, and a batch keeps its order', async () => {
  const simulation = new Simulation(1, {});
  const { world, table } = simulation;
  table.onWrite = () => undefined;
  await simulation.start(1);
  const room = 2500;
  table.items.set(SHARED, { ...table.get(SHARED), total: table.get(SHARED).spent + BigInt(room) });
  const outcomes = [];
  for (let round = 0; round < 3; round++) {
    const batch = times(1000, (number) => simulation.fresh(1, `c${number}`));
    outcomes.push(...(await world.finish(simulation.processes[0].processor.spend(batch))));
  }
  expect(outcomes).toEqual(
    times(3000, (index) => (index < room ? 'accepted' : 'advertiser_budget_exhausted')),
  );
  expect(table.get(SHARED).version).toBeLessThan(12);
});
