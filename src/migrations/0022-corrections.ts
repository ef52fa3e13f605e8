import type { QueryRunner } from 'typeorm';
import {
  type Migration,
  addColumn,
  changeRows,
  createTable,
  flag,
  integer,
  json,
  nullable,
  primary,
  scheduleUpgrade,
  step,
  text,
  withDefault,
} from './steps.js';

export const CORRECTIONS: readonly Migration[] = [
  addColumn(1798761722001, 'campaigns', 'editedAt', nullable(integer)),
  changeRows(
    1798761722002,
    'date_last_edits',
    'UPDATE campaigns SET editedAt = (SELECT max(replacedAt) FROM campaign_editions WHERE campaignId = campaigns.id)',
  ),
  createTable(
    1798761722003,
    'order_conflicts',
    {
      position: primary(text(48)),
      orderId: text(255),
      type: text(16),
      kept: text(40),
      dropped: text(40),
      foundAt: integer,
    },
    { order_conflicts_by_age: ['foundAt'] },
  ),
  addColumn(1798761722004, 'segments', 'optOutSwitches', nullable(json)),
  addColumn(1798761722005, 'erasures', 'keepsOptOuts', withDefault(flag, 1)),
  addColumn(1798761722006, 'erasures', 'findings', nullable(json)),
  addColumn(1798761722007, 'campaigns', 'hasRedemptions', withDefault(flag, 0)),
  changeRows(
    1798761722008,
    'reread_redemptions',
    'DELETE FROM redemption_backfill WHERE campaignId IN (SELECT id FROM campaigns WHERE archivedAt IS NULL)',
    'INSERT INTO redemption_backfill (campaignId) SELECT id FROM campaigns WHERE archivedAt IS NULL',
  ),
  scheduleUpgrade(1798761722009, 'redemptions', 'SELECT 1 FROM redemption_backfill'),
  step(1798761722010, 'search_without_accents', dropAccents),
  addColumn(1798761722011, 'erasures', 'removedEvents', withDefault(integer, 0)),
  addColumn(1798761722012, 'tombstones', 'erasureIds', nullable(json)),
  addColumn(1798761722013, 'erasures', 'sessionHash', nullable(text(32))),
  addColumn(1798761722014, 'erasures', 'countsToward', nullable(json)),
];

async function dropAccents(runner: QueryRunner): Promise<void> {
  const rows = (await runner.query('SELECT id, searchText FROM campaigns')) as {
    id: string;
    searchText: string;
  }[];
  for (const { id, searchText } of rows) {
    const plain = searchText
      .normalize('NFD')
      .replace(/[\u0300-\u036f]/g, '')
      .normalize('NFC')
      .replaceAll('ß', 'ss')
      .slice(0, 1000)
      .toWellFormed();
    if (plain !== searchText)
      await runner.query('UPDATE campaigns SET searchText = ? WHERE id = ?', [plain, id]);
  }
}
