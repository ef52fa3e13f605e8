import { type DynamicModule, Module, type OnModuleInit } from '@nestjs/common';
import { AwsModule, Dynamo } from '#aws';
import { CatalogModule } from '#catalog';
import { HttpModule } from '#http';
import { RuntimeModule } from '#runtime';
import { AccessModule } from '../access/index.js';
import { AdvertisersModule } from '../advertisers/index.js';
import { AnalyticsModule } from '../analytics/index.js';
import { AuditModule } from '../audit/index.js';
import { BudgetModule } from '../budget/index.js';
import { CampaignModule } from '../campaign/index.js';
import { CouponsModule } from '../coupons/index.js';
import { ALL_STORES } from '../deployment/index.js';
import { EventsModule } from '../events/index.js';
import { HistoryModule } from '../history/index.js';
import { LedgerModule } from '../ledger/index.js';
import { UpgradesModule } from '../migrations/index.js';
import { PrivacyModule } from '../privacy/index.js';
import { ReportsModule } from '../reports/index.js';
import { ServingModule } from '../serving/index.js';
import { ChangesController } from './changes.controller.js';
import { DamagedFilesController } from './damaged-files.controller.js';
import { type Environment, EnvironmentModule } from './environment.module.js';
import { FlushController } from './flush.controller.js';
import { HealthController } from './health.controller.js';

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
        CatalogModule,
        HttpModule,
        AccessModule,
        AuditModule,
        PrivacyModule,
        AdvertisersModule,
        CampaignModule,
        BudgetModule,
        LedgerModule,
        ServingModule,
        CouponsModule,
        EventsModule,
        HistoryModule,
        AnalyticsModule,
        ReportsModule,
        UpgradesModule,
      ],
      controllers: [HealthController, FlushController, ChangesController, DamagedFilesController],
    };
  }

  onModuleInit(): void {
    for (const table of ALL_STORES.flatMap(({ dynamoTables }) => dynamoTables?.(0) ?? []))
      this.dynamo.watchThrottles(table);
  }
}
