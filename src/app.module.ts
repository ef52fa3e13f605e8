import { type DynamicModule, Module } from '@nestjs/common';
import { JOB_STORES } from '#jobs';
import { CounterRow, type Environment, type ModuleStores, PlatformModule } from '#platform';
import { ACCESS_STORES, AccessModule } from './access/index.js';
import { ANALYTICS_STORES, AnalyticsModule } from './analytics/index.js';
import { BUDGET_STORES, BudgetModule } from './budget/index.js';
import { CAMPAIGN_STORES, CampaignModule } from './campaign/index.js';
import { DELIVERY_STORES, DeliveryModule } from './delivery/index.js';
import { REPORT_STORES, ReportsModule } from './reports/index.js';

export const ALL_STORES: readonly ModuleStores[] = [
  { entities: [CounterRow] },
  JOB_STORES,
  ACCESS_STORES,
  CAMPAIGN_STORES,
  BUDGET_STORES,
  DELIVERY_STORES,
  ANALYTICS_STORES,
  REPORT_STORES,
];

@Module({})
export class AppModule {
  /** `environment` is called only when providers are made, which describing the routes does not need. */
  static register(environment: () => Environment): DynamicModule {
    return {
      module: AppModule,
      imports: [
        PlatformModule.register(environment),
        AccessModule,
        CampaignModule,
        BudgetModule,
        DeliveryModule,
        AnalyticsModule,
        ReportsModule,
      ],
    };
  }
}
