import { Module } from '@nestjs/common';
import { ScheduleModule } from '@nestjs/schedule';
import { InstanceMetrics } from './instance-metrics.js';
import { Metrics } from './metrics.js';
import { TaskRunner } from './task-runner.js';

@Module({
  imports: [ScheduleModule.forRoot()],
  providers: [InstanceMetrics, Metrics, TaskRunner],
  exports: [Metrics, TaskRunner],
})
export class RuntimeModule {}
