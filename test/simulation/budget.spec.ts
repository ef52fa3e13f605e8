import assert from 'node:assert/strict';
import { calendarDay } from '#core';
import { applyCredits, leasesOf, settle } from '../../src/budget/lease/budget.js';
import { changeCaps, hasLeasePastCaps } from '../../src/budget/lease/caps.js';
import { Random, times } from '../support/random.ts';
import { Books } from './budget-books.ts';
import { CAMPAIGN_ID, Disk, INTERVAL_MS, Process, Registry, SimulatedStore, Table } from './budget-fleet.ts';
import { Ledger, tokyoDate } from './budget-ledger.ts';
import { World, forEachSeed } from './world.ts';

const TOKYO_MIDNIGHT = Date.parse('2027-03-01T15:00:00Z');
const CAP = 1_000_000;

class Simulation {
  ledger = new Ledger();
  books = new Books();
  spends = [];
  lostDisks = [];
  capsByVersion = new Map();
  violation;
  commitMs = () => this.random.pick([0, 1, 30]);

  constructor(
    seed,
    { startMs, endAt = null, table = new Table(), registry = new Registry(), awaitsLeases = true },
  ) {
    Object.assign(this, { registry, awaitsLeases });
    this.random = new Random(seed);
    this.world = new World(startMs);
    this.table = table;
    this.campaign = { beginAt: startMs, endAt, timeZone: 'Asia/Tokyo' };
    this.operator = new SimulatedStore(this);
    table.onWrite = ({ capsVersion, total, daily }) => {
      if (!this.capsByVersion.has(capsVersion))
        this.ledger.askCaps(this.capsByVersion.set(capsVersion, { total, daily }).get(capsVersion));
    };
  }

  async start(caps, instances, maxSkewMs) {
    await this.world.finish(this.setCaps(caps));
    this.skews = times(instances, () => this.random.int(-maxSkewMs, maxSkewMs));
    this.processes = await Promise.all(
      this.skews.map((skewMs, index) => Process.start(this, new Disk(`disk-${index}`), skewMs)),
    );
  }

  change(change) {
    return this.operator.update(CAMPAIGN_ID, change);
  }

  /** As the service does it: the answer waits until no older lease can pass the new caps, or all have lapsed. */
  async setCaps(caps) {
    const { world, campaign } = this;
    let budget = await this.change((current) => changeCaps(current, caps, campaign.endAt));
    const { capsVersion } = budget;
    const changedAt = world.now;
    const moment = () => ({
      nowMs: world.now,
      readAtMs: world.now,
      day: calendarDay(campaign, world.now),
      terms: campaign,
      intervalMs: INTERVAL_MS,
    });
    while (this.awaitsLeases && hasLeasePastCaps(budget, moment(), world.now - changedAt)) {
      await world.sleep(100);
      budget = await this.operator.read();
    }
    this.ledger.answerCaps(this.capsByVersion.get(capsVersion));
  }

  settle(action, nowMs) {
    return this.change((budget) => settle(budget, action, this.books.acceptedByWriter(), nowMs));
  }

  credit() {
    return this.change((budget) => applyCredits(budget, this.books.creditRepeats()));
  }

  /** A batch to one instance. One spend in ten is a client's retry of an earlier one. */
  send(amountOf, retryRate) {
    const { random, ledger } = this;
    const process = random.pick(this.processes);
    const fresh = () =>
      this.spends[
        this.spends.push({
          id: `s${this.spends.length}`,
          campaignId: CAMPAIGN_ID,
          amount: BigInt(amountOf()),
        }) - 1
      ];
    const batch = times(random.int(1, 4), () =>
      this.spends.length > 0 && random.chance(retryRate) ? random.pick(this.spends) : fresh(),
    );
    for (const spend of batch) {
      process.processor
        .spend([spend])
        .then(
          ([outcome]) => {
            if (outcome === 'accepted') ledger.accepted(spend, process);
            if (outcome === 'duplicate') ledger.duplicate(spend, process);
          },
          () => undefined,
        )
        .catch((error) => (this.violation ??= error));
    }
  }

  async demand(durationMs, gapMs, amountOf, retryRate = 0) {
    const end = this.world.now + durationMs;
    this.world.repeat(
      gapMs,
      () => this.world.now < end,
      () => this.send(amountOf, retryRate),
    );
    await this.world.run(durationMs);
    if (this.violation) throw this.violation;
  }

  mishap() {
    const { random, world } = this;
    const index = random.int(0, this.processes.length - 1);
    const process = this.processes[index];
    const lasting = (target, flag) => {
      target[flag] = true;
      world.after(random.int(1, 60) * 100, () => (target[flag] = false));
    };
    const replace = (stopping, disk) => {
      if (process.replaced) return;
      process.replaced = true;
      if (disk !== process.disk) this.lostDisks.push(process.disk);
      void Promise.resolve(stopping()).then(() =>
        world.after(
          random.int(0, 50) * 100,
          async () => (this.processes[index] = await Process.start(this, disk, this.skews[index])),
        ),
      );
    };
    // The copy boots while its original runs on, and joins the fleet unless it is refused.
    const clone = () => {
      if (process.replaced) return;
      process.replaced = true;
      const copy = process.disk.copy();
      world.after(2 * INTERVAL_MS, async () => {
        const started = await Process.start(this, copy, this.skews[index]);
        if (started) this.processes.push(started);
        process.replaced = false;
      });
    };
    const forget = () => {
      process.disk.amounts.clear();
      this.ledger.forget(process.disk.writer);
    };
    const reverse = () => {
      const ids = this.spends.length === 0 ? [] : times(5, () => random.pick(this.spends).id);
      for (const charge of this.books.reverse(ids, world.now)) this.ledger.reversed(charge);
    };
    const operate = (work) => () => void work().catch(() => undefined);
    const someCap = () => (random.chance(0.15) ? null : BigInt(random.int(0, 2 * CAP)));
    random.pick([
      () => replace(() => process.kill(), process.disk),
      () => replace(() => process.kill(), new Disk(`disk-${index}-${world.now}`)),
      () => replace(() => process.shutDown(), process.disk),
      () => lasting(process.store, 'cutOff'),
      () => lasting(process.disk, 'failing'),
      clone,
      forget,
      reverse,
      operate(() => this.setCaps({ [random.pick(['total', 'daily'])]: someCap() })),
      operate(() => this.setCaps({ total: this.ledger.total + BigInt(random.int(0, CAP / 50)) })),
      operate(() => this.settle('charge', world.now + random.pick([0, 5000]))),
      operate(() => this.credit()),
    ])();
  }
}

async function simulateFaults(seed, options) {
  const simulation = new Simulation(seed, { startMs: TOKYO_MIDNIGHT - 6000, ...options });
  const { random, world, ledger, books } = simulation;
  const caps = random.pick([
    { total: BigInt(CAP) },
    { daily: BigInt(CAP / 2) },
    { total: BigInt(CAP), daily: BigInt(CAP * 0.7) },
  ]);
  await simulation.start(caps, random.pick([1, 2, 3, 3, 5, 8, 20]), random.pick([0, 500, 8000]));
  const largest = CAP / random.pick([20, 100, 400]);
  const gap = () => random.int(1, 8) * 10;

  // Trouble, across midnight.
  simulation.table.faultRate = random.pick([0, 0.05, 0.3]);
  let troubled = true;
  world.repeat(
    () => random.int(1, 15) * 100,
    () => troubled,
    () => simulation.mishap(),
  );
  await simulation.demand(14_000, gap, () => random.int(1, largest), 0.1);
  troubled = false;
  simulation.table.faultRate = 0;
  await world.run(12_000);

  // The books: what a lost disk did not report is within the unconfirmed money, and is counted once if it turns up.
  await world.finish(simulation.credit());
  const { unconfirmed, leased } = leasesOf(simulation.table.item, world.now + 20_000);
  assert.equal(leased, 0n);
  assert.ok(
    ledger.total <= simulation.table.item.spent + unconfirmed,
    'spend is neither reported nor unconfirmed',
  );
  if (simulation.lostDisks.length === 0) assert.equal(unconfirmed, 0n);
  await world.finish(simulation.settle(random.pick(['charge', 'release']), world.now + 20_000));
  for (const [writer, { reported, charged }] of Object.entries(simulation.table.item.holdings))
    assert.ok(
      reported + charged >= (books.acceptedByWriter().get(writer) ?? 0n),
      'a settlement counts less than the ledger holds',
    );
  for (const disk of simulation.lostDisks) {
    const returned = await Process.start(simulation, disk, 0);
    await world.finish(returned.shutDown());
  }
  await world.finish(simulation.credit());
  const assertSettled = () => {
    const { spent, spentByDay, holdings } = simulation.table.item;
    const days = Object.fromEntries(Object.entries(spentByDay).filter(([, micros]) => micros !== 0n));
    const { net, charged } = books.statement();
    assert.deepEqual(
      { spent, net, days, holdings },
      { spent: ledger.total, net: ledger.total, days: charged, holdings: {} },
    );
    assert.ok(!simulation.processes.some(({ isReplaced }) => isReplaced), 'an original was taken for a copy');
  };
  assertSettled();

  // Excess demand for one more cap's worth, in amounts of every size.
  const spentBefore = ledger.total;
  const today = tokyoDate(world.now);
  const spentToday = (ledger.byDay[today] = books.statement().charged[today] ?? 0n);
  await world.finish(
    simulation.setCaps({
      total: null,
      daily: null,
      ...random.pick([{ total: spentBefore + BigInt(CAP) }, { daily: spentToday + BigInt(CAP) }]),
    }),
  );
  await simulation.demand(
    8000,
    () => 20,
    () => Math.ceil((CAP / 10) ** random.next()),
  );
  await world.finish(Promise.all(simulation.processes.map((process) => process.shutDown())));
  await world.run(100);
  assertSettled();
  return Number(ledger.total - spentBefore) / CAP;
}

test('through faults, no cap is exceeded, spent settles exactly, and 99.9% of a cap is delivered', async () => {
  const delivered = await forEachSeed(300, async (seed) => {
    const share = await simulateFaults(seed);
    assert.ok(share >= 0.999, `only ${share} of the cap was delivered`);
    return share;
  });
  expect(Math.max(...delivered)).toBeLessThanOrEqual(1);
}, 600_000);

class UnconditionalTable extends Table {
  put(budget) {
    return super.put({ ...budget, version: this.item.version + 1 });
  }
}

test.each([
  ['a store that drops the condition on the version', () => ({ table: new UnconditionalTable() })],
  [
    'a registry that lets a copy start',
    () => ({ registry: { add: () => undefined, read: () => ({ generation: 0 }), replace: () => true } }),
  ],
  ['a lowered cap that is answered at once', () => ({ awaitsLeases: false })],
])('the ledger catches %s', async (_name, options) => {
  await expect(forEachSeed(40, (seed) => simulateFaults(seed, options()))).rejects.toThrow(
    /SIMULATION_SEED=\d+ fails/,
  );
});

test('a request for a lease that lands after its instance has stopped takes no money', async () => {
  const simulation = new Simulation(1, { startMs: TOKYO_MIDNIGHT });
  const { world, table } = simulation;
  await simulation.start({ total: BigInt(CAP) }, 1, 0);
  const [process] = simulation.processes;
  const delayed = [];
  process.store.write = (_campaignId, budget) => {
    delayed.push(budget);
    delete process.store.write;
    return Promise.reject(new Error('timed out'));
  };
  const spend = { id: 's1', campaignId: CAMPAIGN_ID, amount: 5n };
  expect(await world.finish(process.processor.spend([spend]))).toEqual(['retry']);
  await world.finish(process.shutDown());

  expect(delayed[0].holdings['disk-0'].lease).toBeGreaterThan(0n);
  table.put(delayed[0]);
  expect(table.item.holdings).toEqual({});
});

test('an instance that knows a stale revision of the campaign gets no lease', async () => {
  const simulation = new Simulation(1, { startMs: TOKYO_MIDNIGHT });
  const { world, table } = simulation;
  await simulation.start({ total: BigInt(CAP) }, 1, 0);
  await world.finish(simulation.change((budget) => ({ ...budget, staleThrough: 1 })));
  const spend = { id: 's1', campaignId: CAMPAIGN_ID, amount: 5n };
  expect(await world.finish(simulation.processes[0].processor.spend([spend]))).toEqual(['retry']);
  expect(table.item.holdings).toEqual({});

  simulation.campaign.revision = 2;
  const informed = await Process.start(simulation, new Disk('informed'), 0);
  expect(await world.finish(informed.processor.spend([spend]))).toEqual(['accepted']);
});

test('a holder is not forgotten while its first spend waits for the disk', async () => {
  const simulation = new Simulation(1, { startMs: TOKYO_MIDNIGHT });
  const { world } = simulation;
  simulation.commitMs = () => 30;
  await simulation.start({ total: BigInt(CAP) }, 1, 0);
  const [process] = simulation.processes;
  world.after(10, () => process.holders.keepOnly(() => false));
  const spend = { id: 's1', campaignId: CAMPAIGN_ID, amount: 5n };
  expect(await world.finish(process.processor.spend([spend]))).toEqual(['accepted']);
  expect(process.isReplaced).toBe(false);
});

test.each([
  ['the total over the campaign’s life', { total: BigInt(CAP) }, TOKYO_MIDNIGHT + 60_000],
  [
    'the daily cap over the day’s live hours',
    { daily: BigInt(CAP), total: BigInt(9 * CAP) },
    TOKYO_MIDNIGHT - 120_000,
  ],
])('even pacing keeps %s within 2% of the ideal line', async (_name, caps, startMs) => {
  const lifeMs = 120_000;
  const worst = await forEachSeed(4, async (seed) => {
    const simulation = new Simulation(seed, { startMs, endAt: startMs + lifeMs + (caps.daily ? 60_000 : 0) });
    await simulation.start({ ...caps, pacing: 'even' }, [1, 3, 8, 20][seed % 4], 100);
    let deviation = 0;
    while (simulation.world.now < startMs + lifeMs - 1000) {
      await simulation.demand(
        730,
        () => 20,
        () => simulation.random.int(1, CAP / 1000),
      );
      const ideal = (simulation.world.now - startMs) / lifeMs;
      deviation = Math.max(deviation, Math.abs(Number(simulation.ledger.total) / CAP - ideal));
    }
    return deviation;
  });
  expect(Math.max(...worst)).toBeLessThan(0.02);
});
