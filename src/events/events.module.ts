import { Module } from '@nestjs/common';
import { AwsModule } from '#aws';
import { CatalogModule } from '#catalog';
import { DuckDbModule } from '#duckdb';
import { RuntimeModule } from '#runtime';
import { type ModuleStores, StorageModule } from '#storage';
import { PrivacyModule } from '../privacy/index.js';
import { ActivityEraser } from './activity/activity-eraser.js';
import { ActivityReader } from './activity/activity-reader.js';
import { activityTables } from './activity/activity-table.js';
import { ActivityWriter } from './activity/activity-writer.js';
import { ActivityController } from './activity/activity.controller.js';
import { FileConsumers } from './consumers/file-consumers.js';
import { FileDispatcher } from './consumers/file-dispatcher.js';
import { EnrolmentRow, UnreadFileRow } from './consumers/unread-files.js';
import { Compactor } from './files/compactor.js';
import { EventCatalog } from './files/event-catalog.js';
import { FileRewriter } from './files/file-rewriter.js';
import { EventFileRow, PinnedVersionRow, UncompactedDayRow } from './files/file-rows.js';
import { ManifestWriter } from './files/manifest-writer.js';
import { BatchIngestor } from './ingest/batch-ingestor.js';
import { DeadLetterService } from './ingest/dead-letter.service.js';
import { DeadLettersController } from './ingest/dead-letters.controller.js';
import { EventConsumer } from './ingest/event-consumer.js';
import { MessageChecker } from './ingest/message-checker.js';
import { FileReadmitter } from './ingest/file-readmitter.js';
import { OrderConflictsController } from './ingest/order-conflicts.controller.js';
import { OrderConflictRow, OrderConflicts } from './ingest/order-conflicts.js';
import { DEAD_LETTER_QUEUE, EVENT_QUEUE, EventPublisher } from './intake/event-publisher.js';
import { EventEraser } from './privacy/event-eraser.js';
import { EventExporter } from './privacy/event-exporter.js';
import { FleetClock } from './watermark/fleet-clock.js';
import { JournalRow } from './watermark/journal-rows.js';
import { SenderReporter } from './watermark/sender-reporter.js';
import { SenderRow } from './watermark/sender-rows.js';
import { SenderWatch } from './watermark/sender-watch.js';
import { PassedMarkRow } from './watermark/watermark.js';

export const EVENT_STORES: ModuleStores = {
  entities: [
    JournalRow,
    PassedMarkRow,
    SenderRow,
    EventFileRow,
    UncompactedDayRow,
    EnrolmentRow,
    UnreadFileRow,
    PinnedVersionRow,
    OrderConflictRow,
  ],
  dynamoTables: (nowMs) => activityTables(nowMs),
  queues: [EVENT_QUEUE, DEAD_LETTER_QUEUE],
};

@Module({
  imports: [AwsModule, CatalogModule, DuckDbModule, PrivacyModule, RuntimeModule, StorageModule],
  controllers: [DeadLettersController, OrderConflictsController, ActivityController],
  providers: [
    EventEraser,
    EventExporter,
    ActivityEraser,
    ActivityReader,
    ActivityWriter,
    BatchIngestor,
    FleetClock,
    SenderReporter,
    SenderWatch,
    Compactor,
    DeadLetterService,
    EventConsumer,
    MessageChecker,
    EventPublisher,
    EventCatalog,
    FileConsumers,
    FileDispatcher,
    FileReadmitter,
    ManifestWriter,
    OrderConflicts,
    FileRewriter,
  ],
  exports: [
    ActivityReader,
    ActivityWriter,
    BatchIngestor,
    EventCatalog,
    EventConsumer,
    FileConsumers,
    FileDispatcher,
    FileRewriter,
    FleetClock,
    SenderReporter,
    EventPublisher,
  ],
})
export class EventsModule {}
