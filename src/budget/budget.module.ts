import { Module } from '@nestjs/common';
import { AwsModule } from '#aws';
import { RuntimeModule } from '#runtime';
import { ChangePollerModule } from '#sql';
import type { ModuleStores } from '#storage';
import { AdvertisersModule } from '../advertisers/index.js';
import { CampaignModule } from '../campaign/index.js';
import { EventsModule } from '../events/index.js';
import { LedgerModule } from '../ledger/index.js';
import { BudgetChangeRow, BudgetChanges } from './budget-changes.js';
import { BudgetEditor } from './budget-editor.js';
import { BudgetMonitor } from './budget-monitor.js';
import { BudgetSettler } from './budget-settler.js';
import { Flusher } from './flusher.js';
import { DynamoHeartbeatStore } from './journal/dynamo-heartbeat-store.js';
import { JournalGuard } from './journal/journal-guard.js';
import { SpendOutbox } from './journal/spend-outbox.js';
import { BUDGET_TABLE, DynamoBudgetStore } from './lease/dynamo-budget-store.js';
import { LostJournals } from './lost-journals.js';
import { BudgetService } from './manage/budget.service.js';
import { BudgetsController } from './manage/budgets.controller.js';
import { Reconciler } from './reconciler.js';
import { SpendController } from './spend/spend.controller.js';
import { SPEND_PROVIDERS } from './spend/spend.providers.js';
import { SpendService } from './spend/spend.service.js';
import { TermsDirectory } from './terms-directory.js';

export const BUDGET_STORES: ModuleStores = {
  entities: [BudgetChangeRow],
  dynamoTables: () => [BUDGET_TABLE],
};

@Module({
  imports: [
    AdvertisersModule,
    AwsModule,
    CampaignModule,
    ChangePollerModule,
    EventsModule,
    LedgerModule,
    RuntimeModule,
  ],
  controllers: [BudgetsController, SpendController],
  providers: [
    ...SPEND_PROVIDERS,
    BudgetService,
    BudgetChanges,
    BudgetEditor,
    BudgetMonitor,
    JournalGuard,
    LostJournals,
    BudgetSettler,
    Reconciler,
    DynamoHeartbeatStore,
    DynamoBudgetStore,
    Flusher,
    SpendOutbox,
    SpendService,
    TermsDirectory,
  ],
  exports: [BudgetMonitor, DynamoBudgetStore, Flusher, SpendService],
})
export class BudgetModule {}
