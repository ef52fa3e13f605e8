import { Module } from '@nestjs/common';
import { JobsModule } from '#jobs';
import { RuntimeModule } from '#runtime';
import { type ModuleStores, StorageModule } from '#storage';
import { ERASURES, ErasureRow } from './erasure/erasure-row.js';
import { ErasureWorker } from './erasure/erasure-worker.js';
import { ErasureService } from './erasure/erasure.service.js';
import { EXPORTS, ExportRow, ExportWorker } from './export/export-worker.js';
import { ExportService } from './export/export.service.js';
import { PersonalDataRegistry } from './personal-data.js';
import { PrivacyController } from './privacy.controller.js';

export const PRIVACY_STORES: ModuleStores = {
  entities: [ErasureRow, ExportRow],
  queues: [ERASURES, EXPORTS],
};

@Module({
  imports: [JobsModule, RuntimeModule, StorageModule],
  controllers: [PrivacyController],
  providers: [ErasureService, ErasureWorker, ExportService, ExportWorker, PersonalDataRegistry],
  exports: [PersonalDataRegistry],
})
export class PrivacyModule {}
