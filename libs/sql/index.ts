export { believedTime, noteTime } from './believed-time.js';
export { ChangePoller, ChangePollerModule, type Subscription } from './change-poller.js';
export { FlagColumn, IntegerColumn, JsonColumn, MicrosColumn, TextColumn } from './columns.js';
export { CounterRow, currentValue, nextValue } from './counters.js';
export type { SqlSchema } from './data-source.js';
export { DeploymentRow, deploymentId } from './deployment-row.js';
export { assertMigrated, migrateSql } from './migrate.js';
export { LeaseRow, SqlLeases } from './sql-leases.js';
export { Sql } from './sql.js';
export {
  ROWS_PER_STATEMENT,
  findAllIn,
  hasRow,
  insertIfAbsent,
  insertOrIncrement,
  isDuplicateKey,
  upsertAll,
} from './statements.js';
