import { Module, type Type } from '@nestjs/common';
import { AwsModule } from '#aws';
import { CatalogModule } from '#catalog';
import { DuckDbModule } from '#duckdb';
import { JobsModule } from '#jobs';
import { RuntimeModule } from '#runtime';
import { Sql } from '#sql';
import { type ModuleStores, StorageModule } from '#storage';
import { BudgetModule } from '../../budget/index.js';
import { CampaignModule } from '../../campaign/index.js';
import { CouponsModule } from '../../coupons/index.js';
import { EventsModule } from '../../events/index.js';
import { HistoryModule } from '../../history/index.js';
import { LedgerModule } from '../../ledger/index.js';
import { PrivacyModule } from '../../privacy/index.js';
import { ReportsModule } from '../../reports/index.js';
import { ActivityKeysUpgrade } from './activity-keys.js';
import { BudgetItemsUpgrade } from './budget-items.js';
import { CatalogFilesUpgrade } from './catalog-files.js';
import { ChargeCountsUpgrade } from './charge-counts.js';
import { ClaimItemsUpgrade } from './claim-items.js';
import { FileUpgrader } from './file-upgrader.js';
import { FirstSpendsUpgrade } from './first-spends.js';
import { ListChecksumsUpgrade } from './list-checksums.js';
import { MessageUpgrader } from './message-upgrader.js';
import { PendingUpgradeRow, PendingUpgrades } from './pending-upgrades.js';
import { RedemptionBackfillRow, RedemptionsUpgrade } from './redemptions.js';
import { ReportResultsUpgrade } from './report-results.js';
import { RollupsUpgrade } from './rollups.js';
import { SharedEventsUpgrade } from './shared-events.js';
import { TableScanner } from './table-scanner.js';
import { UntracedImportsUpgrade } from './untraced-imports.js';
import { ImportFingerprintRow, UntracedBatchRow, UntracedImportRow } from './untraced-rows.js';
import type { Upgrade } from './upgrade.js';
import { ALL_UPGRADES, UPGRADE_QUEUE, UpgradeRunner } from './upgrade-runner.js';

const UPGRADES: Type<Upgrade>[] = [
  ActivityKeysUpgrade,
  BudgetItemsUpgrade,
  CatalogFilesUpgrade,
  ChargeCountsUpgrade,
  ClaimItemsUpgrade,
  FirstSpendsUpgrade,
  ListChecksumsUpgrade,
  RedemptionsUpgrade,
  ReportResultsUpgrade,
  RollupsUpgrade,
  SharedEventsUpgrade,
  UntracedImportsUpgrade,
];

export const UPGRADE_STORES: ModuleStores = {
  entities: [
    PendingUpgradeRow,
    RedemptionBackfillRow,
    UntracedImportRow,
    UntracedBatchRow,
    ImportFingerprintRow,
  ],
  queues: [UPGRADE_QUEUE],
};

@Module({
  imports: [
    AwsModule,
    BudgetModule,
    CampaignModule,
    CatalogModule,
    CouponsModule,
    DuckDbModule,
    EventsModule,
    HistoryModule,
    JobsModule,
    LedgerModule,
    PrivacyModule,
    ReportsModule,
    RuntimeModule,
    StorageModule,
  ],
  providers: [
    ...UPGRADES,
    { provide: ALL_UPGRADES, inject: UPGRADES, useFactory: (...upgrades: Upgrade[]) => upgrades },
    { provide: PendingUpgrades, inject: [Sql], useFactory: (sql: Sql) => PendingUpgrades.load(sql) },
    FileUpgrader,
    MessageUpgrader,
    TableScanner,
    UpgradeRunner,
  ],
})
export class UpgradesModule {}
