import assert from 'node:assert/strict';

const TOKYO_OFFSET_MS = 9 * 3_600_000;

export function tokyoDate(instantMs) {
  return new Date(instantMs + TOKYO_OFFSET_MS).toISOString().slice(0, 10);
}

/** What the callers were told, kept apart from the product's arithmetic. It charges each id once. */
export class Ledger {
  total = 0n;
  byDay = {};
  #writersById = new Map();
  #firstDays = new Map();
  #reversed = new Set();
  /** The last caps that were answered, and those asked for since, any of which may be in force. */
  #caps = [];

  askCaps(caps) {
    this.#caps.push(caps);
  }

  answerCaps(caps) {
    this.#caps = this.#caps.slice(this.#caps.includes(caps) ? this.#caps.indexOf(caps) : 0);
  }

  /** The journal no longer remembers its ids, and may accept them again. */
  forget(writer) {
    for (const writers of this.#writersById.values()) if (writers.delete(writer)) writers.add('forgotten');
  }

  reversed({ spendId, micros }) {
    assert.ok(!this.#reversed.has(spendId), `${spendId} was reversed twice`);
    this.#reversed.add(spendId);
    this.total -= micros;
  }

  accepted({ id, amount }, { disk }) {
    const writers = this.#writersById.get(id) ?? new Set();
    assert.ok(!writers.has(disk.writer), `${disk.writer} accepted ${id} twice`);
    this.#writersById.set(id, writers.add(disk.writer));
    const charge = disk.charges.get(id);
    const day = tokyoDate(charge.acceptedAt);
    assert.equal(charge.day, day, `${id} was paid from another day's lease`);
    if (writers.size > 1) {
      // Clocks decide which of the two days keeps the charge, so neither is held to it.
      const first = this.#firstDays.get(id);
      if (first !== undefined && first !== day && this.#firstDays.delete(id)) this.byDay[first] -= amount;
      return;
    }
    this.#firstDays.set(id, day);
    this.total += amount;
    this.byDay[day] = (this.byDay[day] ?? 0n) + amount;
    const allowed = (cap, sum) => this.#caps.some((caps) => caps[cap] === null || sum <= caps[cap]);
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
