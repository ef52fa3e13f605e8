import { Module } from '@nestjs/common';
import { AwsModule } from '#aws';
import { Clock } from '#core';
import { RuntimeModule } from '#runtime';
import type { ModuleStores } from '#storage';
import { CampaignModule } from '../campaign/index.js';
import { EventsModule } from '../events/index.js';
import { PrivacyModule } from '../privacy/index.js';
import { ServingModule } from '../serving/index.js';
import { ClaimEraser } from './claims/claim-eraser.js';
import { ClaimListService } from './claims/claim-list.service.js';
import { ClaimOutbox } from './claims/claim-outbox.js';
import { ClaimPublisher } from './claims/claim-publisher.js';
import { CLAIM_TABLE, ClaimDecoder } from './claims/claim-table.js';
import { ClaimService } from './claims/claim.service.js';
import { ClaimsController } from './claims/claims.controller.js';
import { DynamoClaimStore } from './claims/dynamo-claim-store.js';
import { DynamoStockStore, STOCK_TABLE } from './stock/dynamo-stock-store.js';
import { StockAllocator } from './stock/stock-allocator.js';
import { StockService } from './stock/stock.service.js';

export const COUPON_STORES: ModuleStores = {
  dynamoTables: () => [STOCK_TABLE, CLAIM_TABLE],
};

@Module({
  imports: [AwsModule, CampaignModule, EventsModule, PrivacyModule, RuntimeModule, ServingModule],
  controllers: [ClaimsController],
  providers: [
    ClaimDecoder,
    ClaimEraser,
    ClaimListService,
    ClaimOutbox,
    ClaimPublisher,
    ClaimService,
    DynamoClaimStore,
    DynamoStockStore,
    StockService,
    {
      provide: StockAllocator,
      inject: [DynamoStockStore, DynamoClaimStore, Clock],
      useFactory: (stock: DynamoStockStore, claims: DynamoClaimStore, clock: Clock) =>
        new StockAllocator(stock, claims, clock, Math.random),
    },
  ],
  exports: [ClaimDecoder, ClaimListService, ClaimOutbox, ClaimPublisher, StockService],
})
export class CouponsModule {}
