import type { EntityManager } from 'typeorm';
import {
  type Migration,
  addColumn,
  addIndex,
  changeRows,
  createTable,
  flag,
  integer,
  json,
  nullable,
  primary,
  renameColumn,
  scheduleUpgrade,
  step,
  text,
  widenText,
  withDefault,
} from './steps.js';

const advertiserId = text(128);

export const ADVERTISERS: readonly Migration[] = [
  createTable(
    1798761723001,
    'advertisers',
    { id: primary(advertiserId), foldedId: text(512), name: text(200), edition: integer, createdAt: integer },
    { advertisers_by_folded_id: ['foldedId'] },
  ),
  addIndex(1798761723002, 'campaigns', 'campaigns_by_advertiser', ['advertiserId']),
  step(1798761723003, 'make_advertisers', ({ manager }) => manager.transaction(makeAdvertisers)),

  addColumn(1798761723004, 'campaigns', 'review', withDefault(text(16), 'approved')),
  addColumn(1798761723005, 'campaigns', 'reviewReason', nullable(text(500))),
  addColumn(1798761723006, 'campaigns', 'approvedEdition', nullable(integer)),
  addColumn(1798761723007, 'campaigns', 'isMadeByAdvertiser', withDefault(flag, 0)),
  changeRows(
    1798761723008,
    'approve_editions',
    `UPDATE campaign_editions SET campaign = CONCAT('{"review":"approved",', SUBSTR(campaign, 2))
     WHERE campaign LIKE '{%' AND campaign NOT LIKE '{"review":%'`,
  ),

  addColumn(1798761723009, 'api_keys', 'advertiserId', nullable(advertiserId)),
  addColumn(1798761723010, 'api_keys', 'isSession', withDefault(flag, 0)),
  addColumn(1798761723011, 'api_keys', 'expiresAt', nullable(integer)),
  createTable(1798761723012, 'members', {
    email: primary(text(128)),
    scopes: json,
    advertiserId: nullable(advertiserId),
    createdAt: integer,
  }),
  renameColumn(1798761723013, 'campaign_requests', 'user', 'principal'),
  renameColumn(1798761723014, 'report_queries', 'user', 'principal'),
  addColumn(1798761723015, 'report_queries', 'user', withDefault(text(128), '')),
  changeRows(
    1798761723016,
    'name_queries_users',
    "UPDATE report_queries SET user = principal WHERE user = ''",
  ),
  addColumn(1798761723017, 'report_queries', 'advertiserId', nullable(advertiserId)),
  addColumn(1798761723018, 'changes', 'advertiserId', nullable(advertiserId)),
  addIndex(1798761723019, 'changes', 'changes_by_advertiser', ['advertiserId', 'at', 'number']),
  step(1798761723020, 'show_changes_to_advertisers', ({ manager }) => showChanges(manager)),

  ...['ledger_writers', 'budget_changes'].flatMap((table, index) => [
    renameColumn(1798761723101 + 2 * index, table, 'campaignId', 'budgetId'),
    widenText(1798761723102 + 2 * index, table, 'budgetId', 129),
  ]),
  // An open day had no advertiser of its own, and a day that was closed without one had ''.
  changeRows(
    1798761723201,
    'fix_days_advertisers',
    `UPDATE ledger_days SET advertiserId = COALESCE((SELECT advertiserId FROM campaigns WHERE id = ledger_days.campaignId), '')
     WHERE advertiserId IS NULL`,
  ),
  changeRows(
    1798761723202,
    'clear_days_advertisers',
    "UPDATE ledger_days SET advertiserId = NULL WHERE advertiserId = ''",
  ),
  addIndex(1798761723203, 'ledger_days', 'ledger_days_by_advertiser', ['advertiserId', 'day', 'campaignId']),
  createTable(
    1798761723204,
    'ledger_advertisers',
    {
      advertiserId: primary(advertiserId),
      adjustment: text(40),
      revision: integer,
      reconcileAt: nullable(integer),
    },
    { ledger_advertisers_by_due: ['reconcileAt'] },
  ),
  step(1798761723205, 'open_advertisers_budgets', ({ manager }) => manager.transaction(openBudgets)),

  addColumn(1798761723206, 'ledger_days', 'charges', withDefault(integer, 0)),
  addColumn(1798761723207, 'ledger_days', 'isCounted', withDefault(flag, 0)),
  changeRows(
    1798761723208,
    'note_uncounted_charges',
    "DELETE FROM counters WHERE name LIKE 'uncounted-%'",
    `INSERT INTO counters (name, value)
     SELECT CONCAT('uncounted-', name), value FROM counters WHERE name IN ('ledger-batches', 'ledger-entries')`,
  ),
  scheduleUpgrade(1798761723209, 'charge-counts', 'SELECT 1 FROM ledger_days'),
];

/** Every id that a campaign names, or that a closed day has kept. */
async function makeAdvertisers(db: EntityManager): Promise<void> {
  await db.query('DELETE FROM advertisers');
  const named = await db.query<{ id: string; createdAt: number | string }[]>(
    `SELECT id, MIN(createdAt) AS createdAt FROM (
       SELECT advertiserId AS id, createdAt FROM campaigns
       UNION SELECT d.advertiserId, c.createdAt FROM ledger_days d JOIN campaigns c ON c.id = d.campaignId
     ) named WHERE id <> '' GROUP BY id`,
  );
  for (const { id, createdAt } of named)
    await db.query(
      'INSERT INTO advertisers (id, foldedId, name, edition, createdAt) VALUES (?, ?, ?, 1, ?)',
      [id, id.toUpperCase().toLowerCase().normalize('NFC'), id.slice(0, 200).toWellFormed(), createdAt],
    );
}

/** An advertiser may read what has been done to its campaign since the campaign became its own. */
async function showChanges(db: EntityManager): Promise<void> {
  const campaigns = await db.query<{ id: string; advertiserId: string }[]>(
    'SELECT id, advertiserId FROM campaigns WHERE advertiserId IS NOT NULL',
  );
  for (const { id, advertiserId: owner } of campaigns) {
    const edits = await db.query<{ number: number | string; after: string | null }[]>(
      "SELECT number, `after` FROM changes WHERE campaignId = ? AND action = 'campaign.change' ORDER BY number",
      [id],
    );
    const given = edits.findLast(
      ({ after }) => 'advertiserId' in ((JSON.parse(after ?? 'null') as object | null) ?? {}),
    );
    await db.query(
      `UPDATE changes SET advertiserId = ?
       WHERE campaignId = ? AND number > ? AND (action LIKE 'campaign.%' OR action = 'budget.change')`,
      [owner, id, Number(given?.number ?? 0)],
    );
  }
}

/** Each advertiser's budget starts from its statement, without the credits that budgets have yet to be sent. */
async function openBudgets(db: EntityManager): Promise<void> {
  await db.query('DELETE FROM ledger_advertisers');
  for (const { id } of await db.query<{ id: string }[]>('SELECT id FROM advertisers')) {
    const lines = await db.query<Record<'charged' | 'reversed' | 'settled', string>[]>(
      'SELECT charged, reversed, settled FROM ledger_days WHERE advertiserId = ?',
      [id],
    );
    const unsent = await db.query<{ micros: string }[]>(
      `SELECT micros FROM ledger_entries
       WHERE number > (SELECT position FROM ledger_cursors WHERE name = 'budgets') AND kind <> 'settlement'
         AND campaignId IN (SELECT id FROM campaigns WHERE advertiserId = ?)`,
      [id],
    );
    const net = lines.reduce(
      (sum, line) => sum + BigInt(line.charged) - BigInt(line.reversed) + BigInt(line.settled),
      0n,
    );
    const adjustment = unsent.reduce((sum, { micros }) => sum - BigInt(micros), net);
    await db.query(
      'INSERT INTO ledger_advertisers (advertiserId, adjustment, revision, reconcileAt) VALUES (?, ?, 1, 0)',
      [id, String(adjustment)],
    );
  }
}
