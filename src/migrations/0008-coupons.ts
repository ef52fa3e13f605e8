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
    campaign: nullable(json),
  }),
  addColumn(1798761607002, 'campaigns', 'contentChangedAt', nullable(integer)),
  createTable(1798761607003, 'redemption_backfill', { campaignId: primary(text(64)) }),
  changeRows(
    1798761607004,
    'fill_redemption_backfill',
    'DELETE FROM redemption_backfill',
    'INSERT INTO redemption_backfill (campaignId) SELECT id FROM campaigns',
  ),
  // The last edit of such a campaign was at some time before this migration.
  changeRows(
    1798761607005,
    'mark_unrecorded_editions',
    'DELETE FROM campaign_editions',
    `INSERT INTO campaign_editions (campaignId, edition, replacedAt) SELECT id, edition - 1, ${Date.now()} FROM campaigns WHERE edition > 1`,
  ),
  createTable(1798761607006, 'shortage_states', {
    campaignId: primary(text(64)),
    since: primary(integer),
    state: json,
  }),
];
