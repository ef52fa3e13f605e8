export { Reconciliations, type Reconciliation } from './books/reconciliations.js';
export { reconcileBy } from './books/ledger-counters.js';
export { Bookkeeper } from './books/bookkeeper.js';
export { CLOSING_DELAY_MS, lastEndedDay } from './books/closing.js';
export { isCredit } from './books/entries.js';
export { EntryOutbox, type LedgerEntry } from './books/entry-outbox.js';
export { RECENT_WINDOW_MS, REPEAT_WINDOW_MS } from './charges/charge.js';
export { LEDGER_STORES, LedgerModule } from './ledger.module.js';
