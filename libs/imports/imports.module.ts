import { Module } from '@nestjs/common';
import { JobsModule } from '#jobs';
import { ImportsController } from './imports.controller.js';
import { Imports } from './imports.js';
import { Uploads } from './uploads.js';

@Module({
  imports: [JobsModule],
  controllers: [ImportsController],
  providers: [Imports, Uploads],
  exports: [Imports, Uploads],
})
export class ImportsModule {}
