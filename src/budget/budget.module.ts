import { Module } from '@nestjs/common';
import type { ModuleStores } from '#platform';
import { AnalyticsModule } from '../analytics/index.js';
import { CampaignModule } from '../campaign/index.js';
import { BudgetWatch } from './budget-watch.js';
import { Creditor } from './creditor.js';
import { Flusher } from './flusher.js';
import { Outbox } from './journal/outbox.js';
import { BUDGET_TABLE, DynamoBudgetStore } from './lease/dynamo-budget-store.js';
import { BudgetsController } from './manage/budgets.controller.js';
import { Budgets } from './manage/budgets.js';
import { SpendController } from './spend/spend.controller.js';
import { SPEND_PROVIDERS } from './spend/spend.providers.js';

export const BUDGET_STORES: ModuleStores = { dynamoTables: () => [BUDGET_TABLE] };

@Module({
  imports: [CampaignModule, AnalyticsModule],
  controllers: [BudgetsController, SpendController],
  providers: [...SPEND_PROVIDERS, Budgets, BudgetWatch, Creditor, DynamoBudgetStore, Flusher, Outbox],
  exports: [BudgetWatch, Flusher],
})
export class BudgetModule {}
