import { FIRST_TABLES } from './0001-first-tables.js';
import { SPLIT_COUNTERS } from './0002-split-counters.js';
import { RECORD_FORMATS } from './0003-record-formats.js';
import { LEDGER } from './0004-ledger.js';
import { LIST_VERSIONS } from './0005-list-versions.js';
import { HISTORY_IMPORT_TABLES } from './0006-history-imports.js';
import { SERVING } from './0007-serving.js';
import { COUPONS } from './0008-coupons.js';
import { CHANGE_LOG } from './0009-change-log.js';
import { SEGMENTS } from './0010-segments.js';
import { PRIVACY } from './0011-privacy.js';
import { EVENT_INDEX } from './0012-event-index.js';
import { SHARED_QUERIES } from './0013-shared-queries.js';
import { LEASES } from './0014-leases.js';
import { FILE_CATALOGS } from './0015-file-catalogs.js';
import { WATERMARK } from './0016-watermark.js';
import { ERASURE_GATE } from './0017-erasure-gate.js';
import { LIST_CHECKSUMS } from './0018-list-checksums.js';
import { UPGRADE_JOBS } from './0019-upgrade-jobs.js';
import { LOST_JOURNALS } from './0020-lost-journals.js';
import { GIVEN_UP_FILES } from './0021-given-up-files.js';
import { CORRECTIONS } from './0022-corrections.js';
import { ADVERTISERS } from './0023-advertisers.js';
import { ITEM_UPGRADES } from './0024-item-upgrades.js';
import { WORKER_HANDOVER } from './0025-worker-handover.js';
import type { Migration } from './steps.js';

export { EARLIER_HEARTBEAT_TABLES, earlierSilenceMs } from './earlier-heartbeats.js';
export { upgradeJournal } from './earlier-journals.js';
export {
  UNRECORDED_STORES,
  type UnmarkedState,
  areOwnItems,
  isLostUnmarked,
  isOwnUnmarkedJournal,
  unrecordedDeploymentId,
} from './unmarked-stores.js';
export { upgradeBudgetItem } from './upgrades/budget-items.js';
export { UPGRADE_STORES, UpgradesModule } from './upgrades/upgrades.module.js';

/** A released migration never changes. A change to a table is a new file, added at the end. */
export const MIGRATIONS: readonly Migration[] = [
  ...FIRST_TABLES,
  ...SPLIT_COUNTERS,
  ...RECORD_FORMATS,
  ...LEDGER,
  ...LIST_VERSIONS,
  ...HISTORY_IMPORT_TABLES,
  ...SERVING,
  ...COUPONS,
  ...CHANGE_LOG,
  ...SEGMENTS,
  ...PRIVACY,
  ...EVENT_INDEX,
  ...SHARED_QUERIES,
  ...LEASES,
  ...FILE_CATALOGS,
  ...WATERMARK,
  ...ERASURE_GATE,
  ...LIST_CHECKSUMS,
  ...UPGRADE_JOBS,
  ...LOST_JOURNALS,
  ...GIVEN_UP_FILES,
  ...CORRECTIONS,
  ...ADVERTISERS,
  ...ITEM_UPGRADES,
  ...WORKER_HANDOVER,
];
