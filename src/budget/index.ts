export { BudgetMonitor } from './budget-monitor.js';
export { BUDGET_STORES, BudgetModule } from './budget.module.js';
export { Flusher } from './flusher.js';
export {
  type BudgetHolding,
  budgetHoldingsIn,
  judgeJournal,
  reportJournal,
  summarizeJournal,
} from './journal-recovery.js';
export { JOURNAL_FILE } from './journal/journal-format.js';
export type { Spend } from './journal/spend-journal.js';
export { BUDGET_TABLE, DynamoBudgetStore } from './lease/dynamo-budget-store.js';
export type { Shortage } from './lease/limits.js';
export { type Outcome, REFUSAL_REASONS } from './spend/outcomes.js';
export { spendResultSchema } from './spend/spend-schemas.js';
export { SpendService } from './spend/spend.service.js';
