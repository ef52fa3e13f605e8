import { Module } from '@nestjs/common';
import { JobsModule } from '#jobs';
import { RuntimeModule } from '#runtime';
import { type ModuleStores, StorageModule } from '#storage';
import { AnalyticsModule } from '../analytics/index.js';
import { QueriesController } from './queries.controller.js';
import { QueryRow, REPORT_QUERIES } from './query-row.js';
import { QueryWorker } from './query-worker.js';
import { QueryService } from './query.service.js';
import { ResultStore } from './result-store.js';
import { SubmissionService } from './submission.service.js';

export const REPORT_STORES: ModuleStores = { entities: [QueryRow], queues: [REPORT_QUERIES] };

@Module({
  imports: [AnalyticsModule, JobsModule, RuntimeModule, StorageModule],
  controllers: [QueriesController],
  providers: [QueryService, QueryWorker, ResultStore, SubmissionService],
  exports: [ResultStore],
})
export class ReportsModule {}
