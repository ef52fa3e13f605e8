import { JOB_STORES } from '#jobs';
import { CounterRow, DeploymentRow, LeaseRow } from '#sql';
import { type ModuleStores, SweptFileRow } from '#storage';
import { ACCESS_STORES } from '../access/index.js';
import { ADVERTISER_STORES } from '../advertisers/index.js';
import { ANALYTICS_STORES } from '../analytics/index.js';
import { AUDIT_STORES } from '../audit/index.js';
import { BUDGET_STORES } from '../budget/index.js';
import { CAMPAIGN_STORES } from '../campaign/index.js';
import { COUPON_STORES } from '../coupons/index.js';
import { EVENT_STORES } from '../events/index.js';
import { HISTORY_STORES } from '../history/index.js';
import { LEDGER_STORES } from '../ledger/index.js';
import { UPGRADE_STORES } from '../migrations/index.js';
import { PRIVACY_STORES } from '../privacy/index.js';
import { REPORT_STORES } from '../reports/index.js';
import { SERVING_STORES } from '../serving/index.js';

export const ALL_STORES: readonly ModuleStores[] = [
  { entities: [CounterRow, DeploymentRow, LeaseRow, SweptFileRow] },
  JOB_STORES,
  ACCESS_STORES,
  AUDIT_STORES,
  PRIVACY_STORES,
  ADVERTISER_STORES,
  CAMPAIGN_STORES,
  BUDGET_STORES,
  LEDGER_STORES,
  SERVING_STORES,
  COUPON_STORES,
  EVENT_STORES,
  HISTORY_STORES,
  ANALYTICS_STORES,
  REPORT_STORES,
  UPGRADE_STORES,
];
