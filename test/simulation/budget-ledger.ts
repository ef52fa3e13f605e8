import assert from 'node:assert/strict';
import { INTERVAL_MS } from './budget-fleet.ts';

const TOKYO_OFFSET_MS = 9 * 3_600_000;

export function tokyoDate(instantMs) {
  return new Date(instantMs + TOKYO_OFFSET_MS).toISOString().slice(0, 10);
}

/** What the callers were told, kept apart from the product's arithmetic. It charges each id once. */
export class Ledger {
  total = 0n;
  byDay = {};
  /** Second charges, as analytics would find them. */
  repeats = [];
  #writersById = new Map();
  #caps = [];

  noteCaps({ total, daily }, nowMs) {
    const last = this.#caps.at(-1);
    if (last?.total === total && last.daily === daily) return;
    if (last) last.untilMs = nowMs;
    this.#caps.push({ total, daily, untilMs: Infinity });
  }

  accepted({ id, amount }, { disk, clock }, nowMs) {
    const writers = this.#writersById.get(id) ?? new Set();
    assert.ok(!writers.has(disk.writer), `${disk.writer} accepted ${id} twice`);
    this.#writersById.set(id, writers.add(disk.writer));
    const day = tokyoDate(clock.now());
    assert.equal(disk.days.get(id), day, `${id} was paid from another day's lease`);
    if (writers.size > 1) {
      this.repeats.push({ number: this.repeats.length + 1, micros: amount, day });
      return;
    }
    this.total += amount;
    this.byDay[day] = (this.byDay[day] ?? 0n) + amount;
    // A lowered cap may take three intervals to bite.
    const allowed = (cap, sum) =>
      this.#caps.some(
        (caps) => caps.untilMs >= nowMs - 3 * INTERVAL_MS && (caps[cap] === null || sum <= caps[cap]),
      );
    assert.ok(allowed('total', this.total), `${this.total} is over the total cap`);
    assert.ok(allowed('daily', this.byDay[day]), `${this.byDay[day]} is over the daily cap`);
  }

  duplicate({ id }, { disk }) {
    assert.ok(
      this.#writersById.get(id)?.has(disk.writer),
      `${id} was called a duplicate, and was never accepted there`,
    );
  }
}
