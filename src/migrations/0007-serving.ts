import {
  type Migration,
  addColumn,
  addIndex,
  createTable,
  integer,
  json,
  nullable,
  primary,
  text,
  withDefault,
} from './steps.js';

export const SERVING: readonly Migration[] = [
  addColumn(1798761606001, 'campaigns', 'placements', nullable(json)),
  addColumn(1798761606002, 'campaigns', 'weight', withDefault(integer, 1)),
  addColumn(1798761606003, 'campaigns', 'hours', nullable(json)),
  addColumn(1798761606004, 'campaigns', 'segments', nullable(json)),
  addColumn(1798761606005, 'campaigns', 'frequencyCap', nullable(json)),
  addColumn(1798761606006, 'campaigns', 'price', nullable(json)),
  addColumn(1798761606007, 'campaigns', 'copyingFrom', nullable(text(64))),
  createTable(1798761606008, 'campaign_requests', {
    user: primary(text(128)),
    idempotencyKey: primary(text(255)),
    requestHash: text(64),
    campaignId: text(64),
  }),
  createTable(1798761606009, 'counted_periods', {
    campaignId: primary(text(64)),
    endMs: primary(integer),
    countedAt: integer,
  }),
  addIndex(1798761606010, 'jobs', 'jobs_by_end', ['kind', 'finishedAt']),
  addColumn(1798761606011, 'ledger_entries', 'dimensions', nullable(json)),
];
