import { Module } from '@nestjs/common';
import { DuckDbModule } from '#duckdb';
import { StorageModule } from '#storage';
import { RemoteEngineModule } from './engines/remote/remote-engine.module.js';
import { SqlEngine } from './engines/sql/sql-engine.js';
import { PanelService } from './panels/panel.service.js';
import { PanelsController } from './panels/panels.controller.js';

@Module({
  imports: [DuckDbModule, StorageModule, RemoteEngineModule],
  controllers: [PanelsController],
  providers: [PanelService, SqlEngine],
  exports: [PanelService],
})
export class AnalyticsModule {}
