import { Module } from '@nestjs/common';
import type { ModuleStores } from '#platform';
import { JobRow } from './job-row.js';
import { JobRunner } from './job-runner.js';
import { Jobs } from './jobs.js';

export const JOB_STORES: ModuleStores = { entities: [JobRow] };

@Module({ providers: [Jobs, JobRunner], exports: [Jobs, JobRunner] })
export class JobsModule {}
