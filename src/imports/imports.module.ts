import { Module } from '@nestjs/common';
import { JobsModule } from '#jobs';
import { StorageModule } from '#storage';
import { ImportService } from './import.service.js';
import { ImportsController } from './imports.controller.js';
import { UploadStore } from './upload-store.js';

@Module({
  imports: [JobsModule, StorageModule],
  controllers: [ImportsController],
  providers: [ImportService, UploadStore],
  exports: [ImportService, UploadStore],
})
export class ImportsModule {}
