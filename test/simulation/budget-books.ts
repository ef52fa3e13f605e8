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
