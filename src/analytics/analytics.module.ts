import { Module } from '@nestjs/common';
import { CatalogModule } from '#catalog';
import { DuckDbModule } from '#duckdb';
import { RuntimeModule } from '#runtime';
import { type ModuleStores, StorageModule } from '#storage';
import { CampaignModule } from '../campaign/index.js';
import { EventsModule } from '../events/index.js';
import { PrivacyModule } from '../privacy/index.js';
import { SqlEngine } from './engines/sql/sql-engine.js';
import { DictionaryCatalog, IndexCatalog } from './event-index/index-catalogs.js';
import { IndexReader } from './event-index/index-reader.js';
import { DictionaryFileRow, IndexRow } from './event-index/index-rows.js';
import { IndexWriter } from './event-index/index-writer.js';
import { Indexer } from './event-index/indexer.js';
import { NamedCampaigns } from './event-index/named-campaigns.js';
import { ScannerPools } from './event-index/scanners.js';
import { PanelService } from './panels/panel.service.js';
import { PanelsController } from './panels/panels.controller.js';

export const ANALYTICS_STORES: ModuleStores = { entities: [IndexRow, DictionaryFileRow] };

@Module({
  // Importing EventsModule also makes an erasure clear the event files before it prunes the index.
  imports: [
    CampaignModule,
    CatalogModule,
    DuckDbModule,
    EventsModule,
    PrivacyModule,
    RuntimeModule,
    StorageModule,
  ],
  controllers: [PanelsController],
  providers: [
    PanelService,
    SqlEngine,
    DictionaryCatalog,
    IndexCatalog,
    Indexer,
    IndexReader,
    IndexWriter,
    NamedCampaigns,
    ScannerPools,
  ],
  exports: [PanelService],
})
export class AnalyticsModule {}
