// An export does not migrate its source, so it has to notice the running instances of earlier releases too.

/** A worker of release 0.2.0 keeps writing to the first of these, and one of 0.1.0 to the second. */
export const EARLIER_HEARTBEAT_TABLES = ['task_schedules', 'counters'];

/** How long a running worker of release 0.1.0 can leave its database alone, if these are the tables of that release. */
export function earlierSilenceMs(tables: readonly string[]): number | undefined {
  return tables.includes('counters') && !tables.includes('journals') ? 7000 : undefined;
}
