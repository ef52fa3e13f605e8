import { maxMicros } from '#core';
import { isWrittenOff } from '../../src/budget/lease/budget.js';
import { uncreditedRepeats } from '../../src/ledger/charges/charge.js';
import { planReversal } from '../../src/ledger/reversals/reversal-plan.js';

/** The product's ledger without its stores: its own rules decide which charges are credited and reversed. */
export class Books {
  /** What the budget has to apply. */
  credits = [];
  #charges = new Map();

  record(charges) {
    for (const charge of charges)
      if (!this.#charges.has(charge.charge)) this.#charges.set(charge.charge, { ...charge });
  }

  creditRepeats() {
    for (const charge of uncreditedRepeats([...this.#charges.values()]))
      this.#giveBack(charge, 'repeat', charge.day);
    return this.credits;
  }

  /** Answers the charges that were reversed. */
  reverse(spendIds, nowMs) {
    const { reversed } = planReversal(spendIds, [...this.#charges.values()], nowMs);
    for (const charge of reversed) this.#giveBack(charge, 'reversal', null);
    return reversed;
  }

  /** Of one campaign, or else of all. */
  acceptedByWriter(wanted) {
    const sums = new Map();
    for (const { charge, campaignId, micros } of this.#charges.values()) {
      const [writer] = charge.split(':');
      if (campaignId === (wanted ?? campaignId)) sums.set(writer, (sums.get(writer) ?? 0n) + micros);
    }
    return sums;
  }

  /** The statement's `charged` for each day, and its `net`. */
  statement() {
    const charged = {};
    let net = 0n;
    for (const { day, micros, correction } of this.#charges.values()) {
      if (correction !== 'repeat') charged[day] = (charged[day] ?? 0n) + micros;
      if (correction === null) net += micros;
    }
    return { charged, net };
  }

  #giveBack(charge, correction, day) {
    charge.correction = correction;
    this.credits.push({
      number: this.credits.length + 1,
      campaignId: charge.campaignId,
      micros: charge.micros,
      day,
    });
  }
}

export const sum = (amounts) => [...amounts].reduce((total, micros) => total + micros, 0n);

/** The ledger behind a slow queue, with the settlements that it books for written-off folders. */
export class SlowBooks extends Books {
  revision = 1;
  /** By `campaign/writer`. */
  settlements = new Map();
  #onTheWay = new Set();
  #marks = [];

  constructor({ world, random }) {
    super();
    Object.assign(this, { world, random });
  }

  record(charges) {
    if (charges.length === 0) return;
    this.#onTheWay.add(charges);
    this.world.after(this.random.pick([100, 1000, 9000]), () => {
      super.record(charges);
      this.#onTheWay.delete(charges);
    });
  }

  takeMark() {
    return this.#marks.push([...this.#onTheWay]) - 1;
  }

  hasRead(mark) {
    return !this.#marks[mark].some((charges) => this.#onTheWay.has(charges));
  }

  bookSettlements(campaignId, { holdings }, nowMs) {
    const accepted = this.acceptedByWriter(campaignId);
    for (const key of this.settlements.keys())
      if (key.startsWith(`${campaignId}/`)) this.settlements.delete(key);
    for (const [writer, holding] of Object.entries(holdings).filter(([, held]) => isWrittenOff(held, nowMs)))
      this.settlements.set(
        `${campaignId}/${writer}`,
        maxMicros(0n, holding.reported + holding.charged - (accepted.get(writer) ?? 0n)),
      );
    this.revision++;
  }

  ofAdvertiser(earlier) {
    const byWriter = Map.groupBy(this.settlements, ([key]) => key.split('/')[1]);
    return {
      revision: this.revision,
      adjustment: earlier + sum(this.settlements.values()),
      accepted: this.acceptedByWriter(),
      settled: new Map(
        Array.from(byWriter, ([writer, own]) => [writer, sum(own.map(([, micros]) => micros))]),
      ),
    };
  }
}
