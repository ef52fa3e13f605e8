import { setImmediate } from 'node:timers/promises';

/** Simulated time. Real code runs against it unchanged, since all that it awaits is scheduled here. */
export class World {
  now;
  /** Latest first, so that the next is popped. */
  #events = [];

  constructor(startMs) {
    this.now = startMs;
  }

  after(delayMs, action) {
    const at = this.now + delayMs;
    this.#events.splice(this.#events.findLastIndex((event) => event.at > at) + 1, 0, { at, action });
  }

  sleep(delayMs) {
    return new Promise((resolve) => this.after(delayMs, resolve));
  }

  /** Calls `action` again and again, `gap()` apart, for as long as `goesOn()`. */
  repeat(gap, goesOn, action) {
    this.after(gap(), () => {
      if (!goesOn()) return;
      action();
      this.repeat(gap, goesOn, action);
    });
  }

  async run(durationMs) {
    const end = this.now + durationMs;
    while (this.#events.at(-1)?.at <= end) {
      this.now = this.#events.at(-1).at;
      while (this.#events.at(-1)?.at === this.now) this.#events.pop().action();
      // Lets every promise that those events settled run on to its next wait.
      await setImmediate();
    }
    this.now = end;
  }

  async finish(work) {
    let settled = false;
    const watched = work.finally(() => (settled = true));
    watched.catch(() => undefined);
    for (let steps = 0; !settled; steps++) {
      if (steps > 10_000) throw new Error('It never ended.');
      await this.run(50);
      await setImmediate();
    }
    return watched;
  }
}

/**
 * One call to a store over a bad network. It may be lost, land long after its caller has given up, land twice,
 * or land and lose its reply.
 */
export function callOver(world, random, faultRate, apply) {
  const fate = random.chance(faultRate) ? random.pick(['lost', 'late', 'twice', 'no reply']) : 'fine';
  const latency = () => random.int(1, 4) * 5;
  return new Promise((resolve, reject) => {
    if (fate !== 'fine' && fate !== 'twice')
      world.after(random.pick([50, 2000]), () => reject(new Error(fate)));
    if (fate === 'lost') return;
    if (fate === 'twice') world.after(5, apply);
    world.after(fate === 'late' ? random.int(10, 800) * 10 : latency(), () => {
      const result = apply();
      if (fate === 'fine' || fate === 'twice') world.after(latency(), () => resolve(result));
    });
  });
}

/** SIMULATION_SEED runs one seed, and SIMULATION_SEEDS sets how many run. */
export async function forEachSeed(count, simulate) {
  const only = process.env.SIMULATION_SEED;
  const seeds = only
    ? [Number(only)]
    : Array.from({ length: Number(process.env.SIMULATION_SEEDS ?? count) }, (_, index) => index + 1);
  const results = [];
  for (const seed of seeds) {
    try {
      results.push(await simulate(seed));
    } catch (error) {
      throw new Error(`SIMULATION_SEED=${seed} fails: ${error.message}`, { cause: error });
    }
  }
  return results;
}
