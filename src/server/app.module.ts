import { type DynamicModule, Module, type OnModuleInit } from '@nestjs/common';
import { AwsModule, Dynamo } from '#aws';
import { HttpModule } from '#http';
import { JOB_STORES } from '#jobs';
import { RuntimeModule } from '#runtime';
import { CounterRow, DeploymentRow, TaskScheduleRow } from '#sql';
import type { ModuleStores } from '#storage';
import { ACCESS_STORES, AccessModule } from '../access/index.js';
import { ANALYTICS_STORES, AnalyticsModule } from '../analytics/index.js';
import { AUDIT_STORES, AuditModule } from '../audit/index.js';
import { BUDGET_STORES, BudgetModule } from '../budget/index.js';
import { CAMPAIGN_STORES, CampaignModule } from '../campaign/index.js';
import { COUPON_STORES, CouponsModule } from '../coupons/index.js';
import { EVENT_STORES, EventsModule } from '../events/index.js';
import { LEDGER_STORES, LedgerModule } from '../ledger/index.js';
import { PRIVACY_STORES, PrivacyModule } from '../privacy/index.js';
import { REPORT_STORES, ReportsModule } from '../reports/index.js';
import { SERVING_STORES, ServingModule } from '../serving/index.js';
import { ChangesController } from './changes.controller.js';
import { type Environment, EnvironmentModule } from './environment.module.js';
import { FlushController } from './flush.controller.js';
import { HealthController } from './health.controller.js';

export const ALL_STORES: readonly ModuleStores[] = [
  { entities: [CounterRow, DeploymentRow, TaskScheduleRow] },
  JOB_STORES,
  ACCESS_STORES,
  AUDIT_STORES,
  PRIVACY_STORES,
  CAMPAIGN_STORES,
  BUDGET_STORES,
  LEDGER_STORES,
  SERVING_STORES,
  COUPON_STORES,
  EVENT_STORES,
  ANALYTICS_STORES,
  REPORT_STORES,
];

@Module({})
export class AppModule implements OnModuleInit {
  constructor(private readonly dynamo: Dynamo) {}

  /** `environment` is called only when providers are made, which describing the routes does not need. */
  static register(environment: () => Environment): DynamicModule {
    return {
      module: AppModule,
      imports: [
        EnvironmentModule.register(environment),
        RuntimeModule,
        AwsModule,
        HttpModule,
        AccessModule,
        AuditModule,
        PrivacyModule,
        CampaignModule,
        BudgetModule,
        LedgerModule,
        ServingModule,
        CouponsModule,
        EventsModule,
        AnalyticsModule,
        ReportsModule,
      ],
      controllers: [HealthController, FlushController, ChangesController],
    };
  }

  onModuleInit(): void {
    for (const table of ALL_STORES.flatMap(({ dynamoTables }) => dynamoTables?.(0) ?? []))
      this.dynamo.watchThrottles(table);
  }
}
