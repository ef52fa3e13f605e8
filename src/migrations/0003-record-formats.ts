import {
  type Migration,
  addColumn,
  changeRows,
  createTable,
  integer,
  nullable,
  primary,
  text,
  withDefault,
} from './steps.js';

/** At this point only a database of version 0.1.0 has its `deployment` row, so a new one gets no rows here. */
function inheritStore(name: string, state: string): string {
  return `INSERT INTO deployment_stores (name, state) SELECT '${name}', ${state} FROM deployment
          WHERE NOT EXISTS (SELECT 1 FROM deployment_stores WHERE name = '${name}')`;
}

const HAS_MEMBERS = 'EXISTS (SELECT 1 FROM campaigns WHERE audienceUsers > 0 AND archivedAt IS NULL)';

export const RECORD_FORMATS: readonly Migration[] = [
  addColumn(1798761600101, 'jobs', 'formatVersion', withDefault(integer, 1)),
  createTable(1798761600102, 'deployment_stores', {
    name: primary(text(191)),
    state: text(16),
    prefix: nullable(text(40)),
  }),
  changeRows(
    1798761600103,
    'inherit_stores',
    inheritStore('storage', "'marked'"),
    inheritStore('table:targeting', `CASE WHEN ${HAS_MEMBERS} THEN 'unmarked-filled' ELSE 'unmarked' END`),
    ...['table:budgets', 'table:claims', 'table:stock', 'data-folders'].map((name) =>
      inheritStore(name, "'unmarked'"),
    ),
  ),
];
