import { maxMicros } from '#core';
import { addSpend, figuresOf, isWrittenOff, settle } from '../../src/budget/lease/budget.js';
import {
  agreedDaysOf,
  lastEndedDay,
  newReconciliation,
  spentThrough,
} from '../../src/ledger/books/closing.js';
import { mayHoldCharges } from '../../src/ledger/reversals/reversal-plan.js';
import { CAMPAIGN_ID } from './budget-fleet.ts';

/** One campaign's ledger without SQL. The product's own rules decide where money goes, and what is closed and final. */
export class ClosingBooks {
  row = newReconciliation(CAMPAIGN_ID, '1970-01-01');
  lines = new Map();
  spendIds = new Set();
  /** The sum of each journal's charges. */
  accepted = new Map();
  #settlements = new Map();

  constructor({ events, table, campaign, rules }) {
    Object.assign(this, { events, table, campaign, rules });
  }

  announce(day) {
    this.row = (day === undefined ? undefined : this.rules.reopened(this.row, day)) ?? {
      ...this.row,
      reconcileAt: 0,
    };
  }

  readFiles() {
    for (const file of this.events.files.filter(({ isRead, isDamaged }) => !isRead && !isDamaged)) {
      file.isRead = true;
      for (const { charge, spendId, day, micros } of file.charges) {
        const [writer] = charge.split(':');
        this.accepted.set(writer, (this.accepted.get(writer) ?? 0n) + micros);
        this.spendIds.add(spendId);
        this.#post(day, 'charged', micros);
      }
    }
  }

  /** Writes off silent leases if there is an `action`, and books what the budget counts for written-off folders. */
  settle(action, nowMs) {
    this.edit((budget) => settle(budget, action, this.accepted, nowMs));
    const { holdings } = this.table.item;
    for (const writer of new Set([...Object.keys(holdings), ...this.#settlements.keys()])) {
      const held = holdings[writer];
      const counted = held && isWrittenOff(held, nowMs) ? held.reported + held.charged : 0n;
      const micros = maxMicros(0n, counted - (this.accepted.get(writer) ?? 0n));
      const booked = this.#settlements.get(writer) ?? { day: held.day, micros: 0n };
      if (micros !== booked.micros) this.#post(booked.day, 'settled', micros - booked.micros);
      if (micros === 0n) this.#settlements.delete(writer);
      else this.#settlements.set(writer, { ...booked, micros });
    }
  }

  reconcile(nowMs) {
    const { rules, events } = this;
    if (this.row.reconcileAt === null) return;
    const isMarkPassed = this.row.awaited !== null && events.hasBeenRead(this.row.awaited.mark);
    this.settle(undefined, nowMs);
    const budget = figuresOf(this.table.item, nowMs);
    const through = lastEndedDay(this.campaign, nowMs);
    if (this.row.closedThrough < through) this.#close({ budget, through, isMarkPassed });
    if (rules.isIdle(this.row, [...this.lines.values()], budget))
      this.row = { ...this.row, reconcileAt: null, agreedDays: agreedDaysOf(budget, this.row.closedThrough) };
  }

  statement(to, nowMs) {
    const final = this.row.finalThrough >= to || this.#makeFinal(to, nowMs);
    const lines = [...this.lines.values()].filter(({ day }) => day <= to);
    return {
      final,
      lines: structuredClone(lines),
      net: lines.reduce((sum, line) => sum + line.charged + line.settled, 0n),
    };
  }

  /** Whether a reversal that took this mark may call an id unknown. */
  hasAllCharges(mark, nowMs) {
    const stopped = figuresOf(this.table.item, nowMs).holdings.filter(
      ({ writer }) => !this.events.isWatched(writer),
    );
    return this.events.hasBeenRead(mark) && !mayHoldCharges(stopped, this.accepted, this.row.closedThrough);
  }

  #close(facts) {
    const { budget, through } = facts;
    const lines = [...this.lines.values()];
    const closing = this.rules.decideClosing({
      ...facts,
      reconciliation: this.row,
      lines,
      searchedThrough: 0,
    });
    if (closing.outcome === 'needs_mark')
      this.row = {
        ...this.row,
        awaited: { mark: ++this.events.mark, through, spent: String(spentThrough(budget, through)) },
      };
    if (closing.outcome === 'budget_short') this.edit((current) => addSpend(current, null, closing.micros));
    if (closing.outcome !== 'close') return;
    if (closing.settle !== 0n) this.#post(through, 'settled', closing.settle);
    this.row = {
      ...this.row,
      closedThrough: through,
      agreedDays: agreedDaysOf(budget, through),
      unexplained: this.row.unexplained + closing.settle,
      awaited: null,
    };
  }

  #makeFinal(to, nowMs) {
    const { row, rules } = this;
    if (lastEndedDay(this.campaign, nowMs) < to || !rules.isClosedThrough(row, to)) return false;
    const untold = rules.firstUntoldDay(row, figuresOf(this.table.item, nowMs), to);
    if (untold !== undefined) {
      this.announce(untold);
      return false;
    }
    this.row = { ...row, finalThrough: to, closedThrough: row.closedThrough > to ? row.closedThrough : to };
    return true;
  }

  #post(ownDay, column, micros) {
    this.announce(ownDay);
    const day = this.rules.bookingDay(this.row, ownDay);
    const line = this.lines.get(day) ?? {
      day,
      charged: 0n,
      settled: 0n,
      reversed: 0n,
      late: 0n,
      lastBatch: 0,
    };
    this.lines.set(day, {
      ...line,
      [column]: line[column] + micros,
      late: line.late + (day === ownDay ? 0n : micros),
    });
  }

  edit(change) {
    const changed = change(this.table.item);
    if (changed !== undefined) this.table.put({ ...changed, version: this.table.item.version + 1 });
  }
}
