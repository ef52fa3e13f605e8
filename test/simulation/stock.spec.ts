import assert from 'node:assert/strict';
import { changeRedemptions, giveBack, redeem, revisionOf } from '../../src/coupons/claims/redemptions.js';
import { SHARD_NUMBERS } from '../../src/coupons/stock/shard.js';
import { StockAllocator } from '../../src/coupons/stock/stock-allocator.js';
import { Random, times } from '../support/random.ts';
import { World, callOver, forEachSeed } from './world.ts';

/** The store's conditional writes, each atomic, over a bad network. A rejection stands for a crash at that step too. */
class SimulatedStock {
  faultRate = 0;
  calls = 0;
  claims = new Map();
  shards = SHARD_NUMBERS.map((number) => ({
    number,
    revision: 0,
    open: false,
    count: 0,
    capacity: null,
    countAtOpening: 0,
    serial: 0,
    holds: new Map(),
  }));

  constructor(world, random) {
    this.world = world;
    this.call = (apply) => (this.calls++, callOver(world, random, this.faultRate, apply));
    this.callReliably = (apply) => callOver(world, random, 0, apply);
  }

  /** Each shard is read at a moment of its own, as in a BatchGetItem. */
  async readShards() {
    await this.call(() => undefined);
    return Promise.all(
      this.shards.map((shard) => this.callReliably(() => ({ ...shard, holds: new Map(shard.holds) }))),
    );
  }

  take(_id, number, userId, revision) {
    return this.call(() => {
      const shard = this.shards[number];
      if (
        !shard.open ||
        shard.revision < revision ||
        shard.holds.has(userId) ||
        shard.count >= (shard.capacity ?? Infinity)
      )
        return undefined;
      shard.count++;
      shard.holds.set(userId, ++shard.serial);
      return { userId, shard: number, serial: shard.serial };
    });
  }

  clearHold(_id, { userId, shard: number, serial }, giveBack) {
    return this.call(() => {
      const shard = this.shards[number];
      if (shard.holds.get(userId) === serial && shard.holds.delete(userId) && giveBack) shard.count--;
    });
  }

  close(_id, number, revision) {
    return this.call(
      () =>
        this.shards[number].revision < revision &&
        Object.assign(this.shards[number], { open: false, revision }),
    );
  }

  reopen(_id, number, revision, capacity) {
    const shard = this.shards[number];
    return this.call(
      () =>
        !shard.open &&
        shard.revision === revision &&
        Object.assign(shard, { open: true, capacity, countAtOpening: shard.count }),
    );
  }

  readClaim(_id, userId) {
    return this.call(() => this.claims.get(userId));
  }

  setRedemptions(read, redemptions) {
    return this.call(() => {
      const claim = this.claims.get(read.userId);
      return (
        revisionOf(claim) === revisionOf(read) &&
        Boolean(this.claims.set(read.userId, { ...claim, redemptions }))
      );
    });
  }

  createClaim(claim) {
    return this.call(
      () => this.claims.get(claim.userId) ?? this.claims.set(claim.userId, claim).get(claim.userId),
    );
  }
}

async function simulate(seed, Store = SimulatedStock) {
  const random = new Random(seed);
  const world = new World(0);
  const store = new Store(world, random);
  const fleet = times(
    random.int(1, 3),
    () => new StockAllocator(store, store, { now: () => world.now }, () => random.next()),
  );
  const [allocator] = fleet;
  const revisions = [{ id: 'sale', stock: random.int(0, 25), stockRevision: 1 }];
  const users = times(random.pick([5, 20, 60]), (index) => `u${index}`);
  const answers = [];
  const claim = async (campaign, userId) => {
    const hadClaim = store.claims.has(userId);
    const answer = await random.pick(fleet).claim(campaign, userId, random.chance(0.1));
    answers.push({
      userId,
      answer,
      hadClaim,
      campaign,
      units: store.shards.reduce((sum, { count }) => sum + count, 0),
    });
    return answer;
  };

  store.faultRate = random.pick([0, 0.03, 0.15]);
  let selling = true;
  // An instance's snapshot may be a revision behind.
  const known = () => revisions.at(random.chance(0.2) ? -2 : -1) ?? revisions[0];
  world.repeat(
    () => random.int(0, 4) * 5,
    () => selling,
    () => void claim(known(), random.pick(users)).catch(() => undefined),
  );
  world.repeat(
    () => 400,
    () => selling,
    () => void allocator.count(known()).catch(() => undefined),
  );
  const told = { redeemed: new Set(), givenBack: new Set() };
  const useCoupon = async () => {
    const [userId, id] = [random.pick(users.slice(0, 3)), `order-${random.int(1, 6)}`];
    const wasGivenBack = told.givenBack.has(`${userId}/${id}`);
    const [decide, note] = random.pick([
      [redeem, told.redeemed],
      [giveBack, told.givenBack],
    ]);
    const outcome = await changeRedemptions(store, { campaignId: 'sale', userId }, (read) =>
      decide(read, id, world.now),
    );
    if (typeof outcome !== 'string') note.add(`${userId}/${id}`);
    if (wasGivenBack && decide === redeem && outcome !== 'redemption_reversed') told.lateRepeat = id;
  };
  world.repeat(
    () => 10,
    () => selling,
    () => void useCoupon().catch(() => undefined),
  );
  const changeStock = () =>
    revisions.push({ id: 'sale', stock: random.int(0, 40), stockRevision: revisions.length + 1 });
  if (random.chance(0.7))
    world.repeat(
      () => random.int(1, 60) * 10,
      () => selling,
      changeStock,
    );
  await world.run(1000);
  selling = false;
  await world.run(20_000);

  store.faultRate = 0;
  const last = revisions.at(-1);
  assert.equal(
    (await world.finish(allocator.count(last))).claimed,
    store.claims.size,
    'the count is not the number of claims',
  );
  assert.ok(
    store.claims.size <= Math.max(...revisions.map(({ stock }) => stock)),
    'more claims than there ever was stock',
  );
  for (const { userId, answer, hadClaim, campaign, units } of answers) {
    if (answer !== 'sold_out')
      assert.deepEqual(
        { ...answer.claim, redemptions: [] },
        { ...store.claims.get(userId), redemptions: [] },
        `${userId} was given a claim that does not stand`,
      );
    else
      assert.ok(
        !hadClaim && revisions.slice(campaign.stockRevision - 1).some(({ stock }) => units >= stock),
        `${userId} was told sold_out too soon`,
      );
  }

  assert.equal(told.lateRepeat, undefined, 'a redemption that was given back was taken again');
  const stored = [...store.claims.values()].flatMap(({ userId, redemptions }) => {
    assert.ok(
      redemptions.filter(({ givenBackAt }) => givenBackAt === undefined).length <= 1,
      'a coupon is in use twice',
    );
    return redemptions.map(({ id, givenBackAt }) => [`${userId}/${id}`, givenBackAt !== undefined]);
  });
  const isGivenBack = new Map(stored);
  for (const key of told.redeemed) assert.ok(isGivenBack.has(key), `the redemption ${String(key)} was lost`);
  for (const key of told.givenBack) assert.ok(isGivenBack.get(key), `giving back ${String(key)} was lost`);

  // No unit is lost, and none is made: new users get exactly what remains.
  const expected = Math.max(last.stock, store.claims.size);
  for (let index = 0; (await world.finish(claim(last, `late${index}`))) !== 'sold_out'; index++);
  assert.equal(store.claims.size, expected);
  return answers.length;
}

test('through faults and stock changes, there are never more claims than stock, one a user, and no unit is lost', async () => {
  expect(Math.min(...(await forEachSeed(300, simulate)))).toBeGreaterThan(0);
}, 600_000);

test('the checks catch a store that clears a hold whatever its serial', async () => {
  class CarelessStock extends SimulatedStock {
    clearHold(_id, { userId, shard }, giveBack) {
      return this.call(() => {
        this.shards[shard].holds.delete(userId);
        if (giveBack) this.shards[shard].count--;
      });
    }
  }
  await expect(forEachSeed(50, (seed) => simulate(seed, CarelessStock))).rejects.toThrow(
    /SIMULATION_SEED=\d+ fails/,
  );
});

/** A shard takes 1,000 units a second. A write costs one for each started KB, whether or not its condition holds. */
class ThrottledStock extends SimulatedStock {
  #used = new Map();

  take(id, number, ...rest) {
    return this.#write(number, () => super.take(id, number, ...rest));
  }

  clearHold(id, hold, giveUnitBack) {
    return this.#write(hold.shard, () => super.clearHold(id, hold, giveUnitBack));
  }

  #write(number, write) {
    const second = `${number}/${Math.floor(this.world.now / 1000)}`;
    this.#used.set(
      second,
      (this.#used.get(second) ?? 0) + Math.ceil((100 + 45 * this.shards[number].holds.size) / 1024),
    );
    return this.#used.get(second) > 1000 ? Promise.reject(new Error('throttled')) : write();
  }
}

test.each([1, 4])(
  '2,000 claims at once on %i instances take under 10 calls each, and 99% are decided in time',
  async (instances) => {
    const [random, world] = [new Random(instances), new World(0)];
    const store = new ThrottledStock(world, random);
    const fleet = times(
      instances,
      () => new StockAllocator(store, store, { now: () => world.now }, () => random.next()),
    );
    const campaign = { id: 'sale', stock: 1000, stockRevision: 1 };
    const answers = [];
    const claim = async (number) => {
      await store.readClaim('sale', `u${number}`);
      answers.push(await fleet[number % instances].claim(campaign, `u${number}`));
    };
    for (let number = 0; number < 2000; number++) claim(number).catch(() => undefined);
    // The route answers 503 after five seconds.
    await world.run(5000);
    expect(answers.length).toBeGreaterThanOrEqual(1980);
    expect(store.calls / 2000).toBeLessThan(10);
    expect(store.claims.size).toBe(1000);
  },
);
