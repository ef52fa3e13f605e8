import { calendarDay } from '#core';
import { applyCredits, settle } from '../../src/budget/lease/budget.js';
import { changeCaps, hasLeasePastCaps } from '../../src/budget/lease/caps.js';
import { Random, times } from '../support/random.ts';
import { Books } from './budget-books.ts';
import { CAMPAIGN_ID, Disk, INTERVAL_MS, Process, Registry, SimulatedStore, Table } from './budget-fleet.ts';
import { Ledger } from './budget-ledger.ts';
import { World } from './world.ts';

export const CAP = 1_000_000;

/** One campaign's budget, on instances that meet mishaps. */
export class Simulation {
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
