import { Module } from '@nestjs/common';
import { Clock } from '#core';
import type { ModuleStores } from '#platform';
import { AnalyticsModule } from '../analytics/index.js';
import { BudgetModule } from '../budget/index.js';
import { CampaignModule } from '../campaign/index.js';
import { ClaimLists } from './claims/claim-lists.js';
import { ClaimOutbox } from './claims/claim-outbox.js';
import { CLAIM_TABLE } from './claims/claim-table.js';
import { ClaimsController } from './claims/claims.controller.js';
import { Claims } from './claims/claims.js';
import { FeedController } from './feed/feed.controller.js';
import { Feed } from './feed/feed.js';
import { FlushController } from './flush.controller.js';
import { DynamoStockStore, STOCK_TABLE } from './stock/dynamo-stock-store.js';
import { StockKeeper } from './stock/stock-keeper.js';
import { SoldOutRow, StockLevels } from './stock/stock-levels.js';

export const DELIVERY_STORES: ModuleStores = {
  entities: [SoldOutRow],
  dynamoTables: () => [STOCK_TABLE, CLAIM_TABLE],
};

@Module({
  imports: [AnalyticsModule, BudgetModule, CampaignModule],
  controllers: [FeedController, ClaimsController, FlushController],
  providers: [
    Feed,
    Claims,
    ClaimLists,
    ClaimOutbox,
    DynamoStockStore,
    StockLevels,
    {
      provide: StockKeeper,
      inject: [DynamoStockStore, Clock],
      useFactory: (store: DynamoStockStore, clock: Clock) => new StockKeeper(store, clock, Math.random),
    },
  ],
})
export class DeliveryModule {}
