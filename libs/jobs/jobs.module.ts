import { Module } from '@nestjs/common';
import { AwsModule } from '#aws';
import { RuntimeModule } from '#runtime';
import { type ModuleStores, StorageModule } from '#storage';
import { JobLaneRow, JobRow } from './job-row.js';
import { JobRunner } from './job-runner.js';
import { JobSweeper } from './job-sweeper.js';
import { JobService } from './job.service.js';

export const JOB_STORES: ModuleStores = { entities: [JobRow, JobLaneRow] };

@Module({
  imports: [AwsModule, RuntimeModule, StorageModule],
  providers: [JobService, JobRunner, JobSweeper],
  exports: [JobService, JobRunner],
})
export class JobsModule {}
