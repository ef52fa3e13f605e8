import { Module } from '@nestjs/common';
import { AwsModule } from '#aws';
import { RuntimeModule } from '#runtime';
import { ChangePollerModule } from '#sql';
import type { ModuleStores } from '#storage';
import { BudgetModule } from '../budget/index.js';
import { CampaignModule } from '../campaign/index.js';
import { EventsModule } from '../events/index.js';
import { PrivacyModule } from '../privacy/index.js';
import { EligibilityService } from './eligibility/eligibility.service.js';
import { SoldOutCache, SoldOutRow } from './eligibility/sold-out-cache.js';
import { EventIntakeService } from './events/event-intake.service.js';
import { EventPricer } from './events/event-pricer.js';
import { EventsController } from './events/events.controller.js';
import { FeedController } from './feed/feed.controller.js';
import { FeedService } from './feed/feed.service.js';
import { CountEraser } from './frequency/count-eraser.js';
import { CountSweeper } from './frequency/count-sweeper.js';
import { COUNTED_USERS_TABLE, CountedPeriodRow } from './frequency/counted-users.js';
import { ImpressionCounter } from './frequency/impression-counter.js';
import { ImpressionPublisher } from './frequency/impression-publisher.js';
import { IMPRESSION_QUEUE } from './frequency/impressions.js';
import { PastExplanationService } from './past/past-explanation.service.js';
import { ShortageLog, ShortageStateRow } from './past/shortage-log.js';

export const SERVING_STORES: ModuleStores = {
  entities: [SoldOutRow, CountedPeriodRow, ShortageStateRow],
  dynamoTables: () => [COUNTED_USERS_TABLE],
  queues: [IMPRESSION_QUEUE],
};

@Module({
  imports: [
    AwsModule,
    BudgetModule,
    CampaignModule,
    ChangePollerModule,
    EventsModule,
    PrivacyModule,
    RuntimeModule,
  ],
  controllers: [EventsController, FeedController],
  providers: [
    CountEraser,
    CountSweeper,
    EligibilityService,
    EventIntakeService,
    EventPricer,
    FeedService,
    ImpressionCounter,
    ImpressionPublisher,
    PastExplanationService,
    ShortageLog,
    SoldOutCache,
  ],
  exports: [EligibilityService, ImpressionPublisher, SoldOutCache],
})
export class ServingModule {}
