import { Module } from '@nestjs/common';
import { ScheduleModule } from '@nestjs/schedule';
import { Metrics } from './metrics.js';
import { TaskRunner } from './task-runner.js';

@Module({
  imports: [ScheduleModule.forRoot()],
  providers: [Metrics, TaskRunner],
  exports: [Metrics, TaskRunner],
})
export class RuntimeModule {}
