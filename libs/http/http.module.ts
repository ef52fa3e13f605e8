import { Module } from '@nestjs/common';
import { RuntimeModule } from '#runtime';
import { RequestTracker } from './request-tracker.js';

@Module({ imports: [RuntimeModule], providers: [RequestTracker], exports: [RequestTracker] })
export class HttpModule {}
