import { Module } from '@nestjs/common';
import { AwsModule } from '#aws';
import { DuckDbModule } from '#duckdb';
import { RuntimeModule } from '#runtime';
import { type ModuleStores, StorageModule } from '#storage';
import { PrivacyModule } from '../privacy/index.js';
import { ActivityReader } from './activity/activity-reader.js';
import { activityTables } from './activity/activity-table.js';
import { ActivityWriter } from './activity/activity-writer.js';
import { ActivityController } from './activity/activity.controller.js';
import { Compactor } from './files/compactor.js';
import { FileMaintenance } from './files/file-maintenance.js';
import { FileRewriter } from './files/file-rewriter.js';
import { EventDayRow, EventFileRow, PinnedVersionRow } from './files/file-rows.js';
import { BatchIngestor } from './ingest/batch-ingestor.js';
import { DeadLetterService } from './ingest/dead-letter.service.js';
import { DeadLettersController } from './ingest/dead-letters.controller.js';
import { EventConsumer } from './ingest/event-consumer.js';
import { IngestBacklog } from './ingest/ingest-backlog.js';
import { DEAD_LETTER_QUEUE, EVENT_QUEUE, EventPublisher } from './intake/event-publisher.js';
import { EventEraser } from './privacy/event-eraser.js';
import { EventExporter } from './privacy/event-exporter.js';

export const EVENT_STORES: ModuleStores = {
  entities: [EventFileRow, EventDayRow, PinnedVersionRow],
  dynamoTables: (nowMs) => activityTables(nowMs),
  queues: [EVENT_QUEUE, DEAD_LETTER_QUEUE],
};

@Module({
  imports: [AwsModule, DuckDbModule, PrivacyModule, RuntimeModule, StorageModule],
  controllers: [DeadLettersController, ActivityController],
  providers: [
    EventEraser,
    EventExporter,
    ActivityReader,
    ActivityWriter,
    BatchIngestor,
    IngestBacklog,
    Compactor,
    DeadLetterService,
    EventConsumer,
    EventPublisher,
    FileMaintenance,
    FileRewriter,
  ],
  exports: [ActivityWriter, BatchIngestor, FileRewriter, IngestBacklog, EventPublisher],
})
export class EventsModule {}
