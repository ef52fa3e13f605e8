import { Module } from '@nestjs/common';
import { CatalogModule } from '#catalog';
import { DuckDbModule } from '#duckdb';
import { JobsModule } from '#jobs';
import { type ModuleStores, StorageModule } from '#storage';
import { EventsModule } from '../events/index.js';
import { ImportsModule } from '../imports/index.js';
import { PrivacyModule } from '../privacy/index.js';
import { HistoryImporter } from './history-importer.js';
import { HistoryLoader } from './history-loader.js';
import { HistoryReverter } from './history-reverter.js';
import { HistoryImportRow } from './history-rows.js';
import { HistoryController } from './history.controller.js';
import { HISTORY_IMPORTS, HistoryService } from './history.service.js';
import { SharedEventCatalog, SharedEventFileRow } from './shared-events.js';

export const HISTORY_STORES: ModuleStores = {
  entities: [HistoryImportRow, SharedEventFileRow],
  queues: [HISTORY_IMPORTS],
};

@Module({
  imports: [
    CatalogModule,
    DuckDbModule,
    EventsModule,
    ImportsModule,
    JobsModule,
    PrivacyModule,
    StorageModule,
  ],
  controllers: [HistoryController],
  providers: [HistoryImporter, HistoryLoader, HistoryReverter, HistoryService, SharedEventCatalog],
  exports: [SharedEventCatalog],
})
export class HistoryModule {}
