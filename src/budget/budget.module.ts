import { Module } from '@nestjs/common';
import { AwsModule } from '#aws';
import { RuntimeModule } from '#runtime';
import type { ModuleStores } from '#storage';
import { CampaignModule } from '../campaign/index.js';
import { EventsModule } from '../events/index.js';
import { BudgetMonitor } from './budget-monitor.js';
import { Creditor } from './creditor.js';
import { Flusher } from './flusher.js';
import { SpendOutbox } from './journal/spend-outbox.js';
import { BUDGET_TABLE, DynamoBudgetStore } from './lease/dynamo-budget-store.js';
import { BudgetService } from './manage/budget.service.js';
import { BudgetsController } from './manage/budgets.controller.js';
import { SpendController } from './spend/spend.controller.js';
import { SPEND_PROVIDERS } from './spend/spend.providers.js';

export const BUDGET_STORES: ModuleStores = { dynamoTables: () => [BUDGET_TABLE] };

@Module({
  imports: [AwsModule, CampaignModule, EventsModule, RuntimeModule],
  controllers: [BudgetsController, SpendController],
  providers: [
    ...SPEND_PROVIDERS,
    BudgetService,
    BudgetMonitor,
    Creditor,
    DynamoBudgetStore,
    Flusher,
    SpendOutbox,
  ],
  exports: [BudgetMonitor, Flusher],
})
export class BudgetModule {}
