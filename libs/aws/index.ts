export { AwsModule } from './aws.module.js';
export { BulkWriter, type WriteProgress } from './bulk-writer.js';
export { AROUND_EACH_ATTEMPT, awsClientConfig, replyDeadline, stalled } from './client-config.js';
export { type Consumer, ConsumerRunner, isFullBatch, parseNotification } from './consumer-runner.js';
export { readItems } from './dynamo-batches.js';
export { type TableDefinition, ensureTable, ifTableMissing } from './dynamo-tables.js';
export { readTimeline } from './dynamo-timelines.js';
export { Dynamo, type Item, numberValue, unlessConditionFails } from './dynamo.js';
export { type Message, QueueClient, toBody } from './queue-client.js';
