import {
  type Migration,
  addColumn,
  addIndex,
  changeRows,
  createTable,
  dropTable,
  integer,
  json,
  nullable,
  primary,
  text,
} from './steps.js';

const micros = text(40);
const day = text(10);
const campaignId = text(64);

export const LEDGER: readonly Migration[] = [
  createTable(
    1798761602001,
    'ledger_files',
    {
      id: primary(text(36)),
      charges: integer,
      fromHash: integer,
      toHash: integer,
      firstAt: integer,
      lastAt: integer,
      lastBatch: integer,
      retiredAt: nullable(integer),
    },
    { ledger_files_by_time: ['retiredAt', 'lastAt'] },
  ),
  createTable(
    1798761602002,
    'ledger_entries',
    {
      number: primary(integer),
      kind: text(16),
      campaignId,
      day,
      micros,
      at: integer,
      charge: nullable(text(64)),
      spendId: nullable(text(128)),
    },
    { ledger_entries_by_spend: { unique: ['spendId', 'campaignId', 'charge'] } },
  ),
  createTable(
    1798761602003,
    'ledger_days',
    {
      day: primary(day),
      campaignId: primary(campaignId),
      advertiserId: nullable(text(128)),
      charged: micros,
      reversed: micros,
      settled: micros,
      late: micros,
      lastBatch: integer,
    },
    { ledger_days_by_campaign: ['campaignId', 'day'] },
  ),
  createTable(1798761602004, 'ledger_writers', {
    campaignId: primary(campaignId),
    writer: primary(text(32)),
    accepted: micros,
    settled: micros,
    settledOn: nullable(json),
  }),
  createTable(
    1798761602005,
    'ledger_accounts',
    {
      campaignId: primary(campaignId),
      closedThrough: day,
      reconcileAt: nullable(integer),
      budgetVersion: integer,
      lastCredit: integer,
      unexplained: micros,
      differsSince: nullable(integer),
    },
    { ledger_accounts_by_due: ['reconcileAt'] },
  ),
  createTable(1798761602006, 'ledger_cursors', {
    name: primary(text(32)),
    position: integer,
    fromMs: integer,
    restMs: integer,
  }),
  createTable(
    1798761602007,
    'ledger_reversals',
    {
      jobId: primary(text(36)),
      campaignId,
      id: text(128),
      position: integer,
      reason: nullable(text(200)),
      micros,
      createdAt: integer,
      bookedAt: nullable(integer),
    },
    {
      ledger_reversals_by_id: { unique: ['campaignId', 'id'] },
      ledger_reversals_by_position: ['campaignId', 'position'],
    },
  ),
  createTable(1798761602008, 'ledger_reversal_items', {
    jobId: primary(text(36)),
    position: primary(integer),
    spendId: text(128),
    outcome: nullable(text(16)),
  }),
  createTable(
    1798761602009,
    'budget_changes',
    { campaignId: primary(campaignId), revision: integer },
    { budget_changes_by_revision: ['revision'] },
  ),
  createTable(1798761602010, 'journals', { writer: primary(text(32)), generation: integer, owner: text(36) }),
  addColumn(1798761602011, 'campaigns', 'advertiserId', nullable(text(128))),
  addColumn(1798761602012, 'campaigns', 'publishedAt', nullable(integer)),
  addColumn(1798761602013, 'campaigns', 'pastRuns', nullable(json)),
  addColumn(1798761602014, 'event_files', 'spendsFrom', nullable(integer)),
  addIndex(1798761602015, 'event_files', 'event_files_by_spends', ['spendsFrom']),
  // Credits that budgets have yet to apply become entries. Analytics has had them, and the daily totals will leave them out.
  changeRows(
    1798761602016,
    'open_ledger',
    'UPDATE event_files SET spendsFrom = firstAt WHERE retiredIn IS NULL',
    "UPDATE counters SET name = 'ledger-entries' WHERE name = 'repeated-charges'",
    ...['ledger_entries', 'ledger_cursors', 'ledger_accounts'].map((table) => `DELETE FROM ${table}`),
    `INSERT INTO ledger_entries (number, kind, campaignId, day, micros, at)
     SELECT number, 'repeat', campaignId, day, CONCAT('-', micros), 0 FROM repeated_charges`,
    `INSERT INTO ledger_cursors (name, position, fromMs, restMs)
     VALUES ('recent-repeats', 0, 0, 0), ('repeats', 0, 0, 0), ('budgets', 0, 0, 0),
            ('analytics', (SELECT COALESCE(MAX(number), 0) FROM repeated_charges), 0, 0)`,
    `INSERT INTO ledger_accounts (campaignId, closedThrough, reconcileAt, budgetVersion, lastCredit, unexplained)
     SELECT id, '', 0, 0, (SELECT COALESCE(MAX(number), 0) FROM repeated_charges r WHERE r.campaignId = c.id), '0' FROM campaigns c`,
  ),
  dropTable(1798761602017, 'repeated_charges'),
];
