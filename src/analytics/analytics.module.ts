import { Module } from '@nestjs/common';
import { DuckDbModule } from '#duckdb';
import { StorageModule } from '#storage';
import { PanelService } from './panels/panel.service.js';
import { PanelsController } from './panels/panels.controller.js';

@Module({
  imports: [DuckDbModule, StorageModule],
  controllers: [PanelsController],
  providers: [PanelService],
  exports: [PanelService],
})
export class AnalyticsModule {}
