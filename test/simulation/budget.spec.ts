import assert from 'node:assert/strict';
import { leasesOf } from '../../src/budget/lease/budget.js';
import { CAMPAIGN_ID, Disk, Process, Table } from './budget-fleet.ts';
import { tokyoDate } from './budget-ledger.ts';
import { CAP, Simulation } from './budget-simulation.ts';
import { forEachSeed } from './world.ts';

const TOKYO_MIDNIGHT = Date.parse('2027-03-01T15:00:00Z');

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
