import { Module, type Type } from '@nestjs/common';
import { CatalogModule } from '#catalog';
import { DuckDbModule } from '#duckdb';
import { JobsModule } from '#jobs';
import { RuntimeModule } from '#runtime';
import { Sql } from '#sql';
import { type ModuleStores, StorageModule } from '#storage';
import { CampaignModule } from '../../campaign/index.js';
import { CouponsModule } from '../../coupons/index.js';
import { EventsModule } from '../../events/index.js';
import { HistoryModule } from '../../history/index.js';
import { ReportsModule } from '../../reports/index.js';
import { ListChecksumsUpgrade } from './list-checksums.js';
import { PendingUpgradeRow, PendingUpgrades } from './pending-upgrades.js';
import { RedemptionBackfillRow, RedemptionsUpgrade } from './redemptions.js';
import { ReportResultsUpgrade } from './report-results.js';
import { RollupsUpgrade } from './rollups.js';
import { SharedEventsUpgrade } from './shared-events.js';
import type { Upgrade } from './upgrade.js';
import { ALL_UPGRADES, UPGRADE_QUEUE, UpgradeRunner } from './upgrade-runner.js';

const UPGRADES: Type<Upgrade>[] = [
  ListChecksumsUpgrade,
  RedemptionsUpgrade,
  ReportResultsUpgrade,
  RollupsUpgrade,
  SharedEventsUpgrade,
];

export const UPGRADE_STORES: ModuleStores = {
  entities: [PendingUpgradeRow, RedemptionBackfillRow],
  queues: [UPGRADE_QUEUE],
};

@Module({
  imports: [
    CampaignModule,
    CatalogModule,
    CouponsModule,
    DuckDbModule,
    EventsModule,
    HistoryModule,
    JobsModule,
    ReportsModule,
    RuntimeModule,
    StorageModule,
  ],
  providers: [
    ...UPGRADES,
    { provide: ALL_UPGRADES, inject: UPGRADES, useFactory: (...upgrades: Upgrade[]) => upgrades },
    { provide: PendingUpgrades, inject: [Sql], useFactory: (sql: Sql) => PendingUpgrades.load(sql) },
    UpgradeRunner,
  ],
})
export class UpgradesModule {}
