import { Module } from '@nestjs/common';
import { RuntimeModule } from '#runtime';
import { BulkWriter } from './bulk-writer.js';
import { ConsumerRunner } from './consumer-runner.js';
import { Dynamo } from './dynamo.js';
import { QueueClient } from './queue-client.js';

const providers = [BulkWriter, ConsumerRunner, Dynamo, QueueClient];

@Module({ imports: [RuntimeModule], providers, exports: providers })
export class AwsModule {}
