import { Module } from '@nestjs/common';
import { JobsModule } from '#jobs';
import type { ModuleStores } from '#platform';
import { AnalyticsModule } from '../analytics/index.js';
import { QueriesController } from './queries.controller.js';
import { Queries } from './queries.js';
import { QueryRow, REPORT_QUERIES } from './query-row.js';
import { QueryWorker } from './query-worker.js';
import { Results } from './results.js';
import { Submissions } from './submissions.js';

export const REPORT_STORES: ModuleStores = { entities: [QueryRow], queues: [REPORT_QUERIES] };

@Module({
  imports: [AnalyticsModule, JobsModule],
  controllers: [QueriesController],
  providers: [Queries, QueryWorker, Results, Submissions],
})
export class ReportsModule {}
