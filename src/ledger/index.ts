export type { Reconciliation } from './books/book-rows.js';
export { type BudgetFigures, BudgetReader } from './books/budget-reader.js';
export { Reconciliations } from './books/reconciliations.js';
export { lockLedger, reconcileBy } from './books/ledger-counters.js';
export { Bookkeeper } from './books/bookkeeper.js';
export {
  type JournalFates,
  campaignsOfJournal,
  forgetJournals,
  journalFates,
} from './books/journal-fates.js';
export { CLOSING_DELAY_MS, lastEndedDay } from './books/closing.js';
export { isCredit } from './books/entries.js';
export { EntryOutbox, type LedgerEntry } from './books/entry-outbox.js';
export { LEDGER_CONSUMER, RECENT_WINDOW_MS, REPEAT_WINDOW_MS } from './charges/charge.js';
export { HASH_SQL } from './charges/charge-file.js';
export { ChargeRebuilder } from './charges/charge-rebuilder.js';
export { ChargeRecorder } from './charges/charge-recorder.js';
export { LEDGER_STORES, LedgerModule } from './ledger.module.js';
