import {
  type Migration,
  addColumn,
  changeRows,
  createTable,
  integer,
  json,
  nullable,
  primary,
  text,
} from './steps.js';

export const COUPONS: readonly Migration[] = [
  createTable(1798761607001, 'campaign_editions', {
    campaignId: primary(text(64)),
    edition: primary(integer),
    replacedAt: integer,
    campaign: json,
  }),
  addColumn(1798761607002, 'campaigns', 'contentChangedAt', nullable(integer)),
  createTable(1798761607003, 'redemption_backfill', { campaignId: primary(text(64)) }),
  changeRows(
    1798761607004,
    'fill_redemption_backfill',
    'DELETE FROM redemption_backfill',
    'INSERT INTO redemption_backfill (campaignId) SELECT id FROM campaigns',
  ),
];
