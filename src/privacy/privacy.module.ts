import { Module } from '@nestjs/common';
import { AwsModule } from '#aws';
import { CatalogModule } from '#catalog';
import { JobsModule } from '#jobs';
import { RuntimeModule } from '#runtime';
import { type ModuleStores, StorageModule } from '#storage';
import { ERASURES, ErasureRow } from './erasure/erasure-row.js';
import { ErasureWorker } from './erasure/erasure-worker.js';
import { ErasureService } from './erasure/erasure.service.js';
import { EXPORTS, ExportRow, ExportWorker } from './export/export-worker.js';
import { ExportService } from './export/export.service.js';
import { ErasureGate } from './gate/erasure-gate.js';
import { LateWriteSweeper } from './gate/late-write-sweeper.js';
import { SWEEP_QUEUE } from './gate/sweep-messages.js';
import { ErasurePassRow, TombstoneRow } from './gate/tombstones.js';
import { PersonalDataRegistry } from './personal-data.js';
import { PrivacyController } from './privacy.controller.js';
import { UserItemEraser } from './user-item-eraser.js';

export const PRIVACY_STORES: ModuleStores = {
  entities: [ErasureRow, ErasurePassRow, TombstoneRow, ExportRow],
  queues: [ERASURES, SWEEP_QUEUE, EXPORTS],
};

@Module({
  imports: [AwsModule, CatalogModule, JobsModule, RuntimeModule, StorageModule],
  controllers: [PrivacyController],
  providers: [
    ErasureGate,
    ErasureService,
    ErasureWorker,
    ExportService,
    ExportWorker,
    LateWriteSweeper,
    PersonalDataRegistry,
    UserItemEraser,
  ],
  exports: [ErasureGate, PersonalDataRegistry, UserItemEraser],
})
export class PrivacyModule {}
