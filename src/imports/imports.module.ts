import { Module } from '@nestjs/common';
import { JobsModule } from '#jobs';
import { StorageModule } from '#storage';
import { PrivacyModule } from '../privacy/index.js';
import { ImportEraser } from './import-eraser.js';
import { ImportService } from './import.service.js';
import { ImportsController } from './imports.controller.js';
import { UploadStore } from './upload-store.js';

@Module({
  imports: [JobsModule, PrivacyModule, StorageModule],
  controllers: [ImportsController],
  providers: [ImportEraser, ImportService, UploadStore],
  exports: [ImportService, UploadStore],
})
export class ImportsModule {}
