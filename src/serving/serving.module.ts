import { Module } from '@nestjs/common';
import { RuntimeModule } from '#runtime';
import type { ModuleStores } from '#storage';
import { BudgetModule } from '../budget/index.js';
import { CampaignModule } from '../campaign/index.js';
import { EligibilityService } from './eligibility/eligibility.service.js';
import { SoldOutCache, SoldOutRow } from './eligibility/sold-out-cache.js';
import { FeedController } from './feed/feed.controller.js';
import { FeedService } from './feed/feed.service.js';

export const SERVING_STORES: ModuleStores = { entities: [SoldOutRow] };

@Module({
  imports: [BudgetModule, CampaignModule, RuntimeModule],
  controllers: [FeedController],
  providers: [EligibilityService, FeedService, SoldOutCache],
  exports: [EligibilityService, SoldOutCache],
})
export class ServingModule {}
