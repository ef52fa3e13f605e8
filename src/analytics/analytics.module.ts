import { Module } from '@nestjs/common';
import { DuckDbModule } from '#duckdb';
import { ImportsModule } from '#imports';
import type { ModuleStores } from '#platform';
import { ActivityReader } from './activity/activity-reader.js';
import { activityTables } from './activity/activity-table.js';
import { ActivityWriter } from './activity/activity-writer.js';
import { ActivityController } from './activity/activity.controller.js';
import { DEAD_LETTER_QUEUE, EVENT_QUEUE, EventPublisher } from './events/event-publisher.js';
import { EventsController } from './events/events.controller.js';
import { Compactor } from './files/compactor.js';
import { FileCache } from './files/file-cache.js';
import { EventDayRow, EventFileRow, HeldCutRow } from './files/file-rows.js';
import { FileUpkeep } from './files/file-upkeep.js';
import { HISTORY_IMPORTS, HistoryImporter } from './history/history-importer.js';
import { HistoryController } from './history/history.controller.js';
import { Admission } from './ingest/admission.js';
import { Backlog } from './ingest/backlog.js';
import { DeadLettersController } from './ingest/dead-letters.controller.js';
import { DeadLetters } from './ingest/dead-letters.js';
import { EventConsumer } from './ingest/event-consumer.js';
import { RepeatedChargeRow, RepeatedCharges } from './ingest/repeated-charges.js';
import { Analytics } from './panels/analytics.js';
import { PanelsController } from './panels/panels.controller.js';

export const ANALYTICS_STORES: ModuleStores = {
  entities: [EventFileRow, EventDayRow, HeldCutRow, RepeatedChargeRow],
  dynamoTables: (nowMs) => activityTables(nowMs),
  queues: [EVENT_QUEUE, DEAD_LETTER_QUEUE, HISTORY_IMPORTS],
};

@Module({
  imports: [DuckDbModule, ImportsModule],
  controllers: [
    EventsController,
    HistoryController,
    DeadLettersController,
    ActivityController,
    PanelsController,
  ],
  providers: [
    ActivityReader,
    ActivityWriter,
    Admission,
    Analytics,
    Backlog,
    Compactor,
    DeadLetters,
    EventConsumer,
    EventPublisher,
    FileCache,
    FileUpkeep,
    HistoryImporter,
    RepeatedCharges,
  ],
  exports: [Analytics, Backlog, EventPublisher, RepeatedCharges],
})
export class AnalyticsModule {}
