import { Module } from '@nestjs/common';
import { AwsModule } from '#aws';
import { DuckDbModule } from '#duckdb';
import { RuntimeModule } from '#runtime';
import { type ModuleStores, StorageModule } from '#storage';
import { ImportsModule } from '../imports/index.js';
import { PrivacyModule } from '../privacy/index.js';
import { ActivityReader } from './activity/activity-reader.js';
import { activityTables } from './activity/activity-table.js';
import { ActivityWriter } from './activity/activity-writer.js';
import { ActivityController } from './activity/activity.controller.js';
import { Compactor } from './files/compactor.js';
import { FileMaintenance } from './files/file-maintenance.js';
import { FileRewriter } from './files/file-rewriter.js';
import { EventDayRow, EventFileRow, PinnedVersionRow } from './files/file-rows.js';
import { HistoryImporter } from './history/history-importer.js';
import { HistoryLoader } from './history/history-loader.js';
import { HistoryReverter } from './history/history-reverter.js';
import {
  HistoryImportRow,
  ImportFingerprintRow,
  UntracedBatchRow,
  UntracedImportRow,
} from './history/history-rows.js';
import { HistoryController } from './history/history.controller.js';
import { HISTORY_IMPORTS, HistoryService } from './history/history.service.js';
import { LegacyImportTracer } from './history/legacy-tracer.js';
import { SharedEventStore } from './history/shared-events.js';
import { BatchIngestor } from './ingest/batch-ingestor.js';
import { DeadLetterService } from './ingest/dead-letter.service.js';
import { DeadLettersController } from './ingest/dead-letters.controller.js';
import { EventConsumer } from './ingest/event-consumer.js';
import { IngestBacklog } from './ingest/ingest-backlog.js';
import { IngestReservationRow } from './ingest/ingest-reservation.js';
import { DEAD_LETTER_QUEUE, EVENT_QUEUE, EventPublisher } from './intake/event-publisher.js';
import { EventEraser } from './privacy/event-eraser.js';
import { EventExporter } from './privacy/event-exporter.js';

export const EVENT_STORES: ModuleStores = {
  entities: [
    EventFileRow,
    EventDayRow,
    PinnedVersionRow,
    IngestReservationRow,
    HistoryImportRow,
    UntracedImportRow,
    UntracedBatchRow,
    ImportFingerprintRow,
  ],
  dynamoTables: (nowMs) => activityTables(nowMs),
  queues: [EVENT_QUEUE, DEAD_LETTER_QUEUE, HISTORY_IMPORTS],
};

@Module({
  imports: [AwsModule, DuckDbModule, ImportsModule, PrivacyModule, RuntimeModule, StorageModule],
  controllers: [HistoryController, DeadLettersController, ActivityController],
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
    HistoryImporter,
    HistoryLoader,
    HistoryReverter,
    HistoryService,
    LegacyImportTracer,
    SharedEventStore,
  ],
  exports: [IngestBacklog, EventPublisher],
})
export class EventsModule {}
