import {
  type AttributeValue,
  type ConsumedCapacity,
  DynamoDBClient,
  type QueryCommandInput,
} from '@aws-sdk/client-dynamodb';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import type { Counter } from 'prom-client';
import { Metrics, Settings, StoreAddresses, isThrottling } from '#runtime';
import { AROUND_EACH_ATTEMPT, type RetryPolicy, awsClientConfig } from './client-config.js';
import { DirectQueryClient, type QueryPage } from './direct-query.js';
import { attemptDeadline, dynamoHandler } from './dynamo-transport.js';

export type Item = Record<string, AttributeValue>;

const NO_RETRY: RetryPolicy = { maxAttempts: 1, requestTimeoutMs: 2000 };
const READS = /^(GetItem|BatchGetItem|Query|Scan)Command$/;

function isConditionFailure(error: unknown): boolean {
  return error instanceof Error && error.name === 'ConditionalCheckFailedException';
}

/** Answers undefined where the write's condition did not hold. */
export async function unlessConditionFails<Result>(write: Promise<Result>): Promise<Result | undefined> {
  try {
    return await write;
  } catch (error) {
    if (isConditionFailure(error)) return undefined;
    throw error;
  }
}

export function numberValue(value: number | bigint): AttributeValue {
  return { N: value.toString() };
}

@Injectable()
export class Dynamo implements OnApplicationShutdown {
  /** Retries by itself, so a write may land twice or fail its condition against its own first attempt. */
  readonly client: DynamoDBClient;
  /** One quick attempt, on sockets of its own, for callers that keep a request waiting. */
  readonly noRetryClient: DynamoDBClient;
  private readonly directQueries: DirectQueryClient;
  private readonly units: Counter;
  private readonly throttles: Counter;

  constructor(
    private readonly settings: Settings,
    private readonly addresses: StoreAddresses,
    metrics: Metrics,
  ) {
    this.units = metrics.counter('dynamodb_units_total', 'Consumed capacity units.', ['table', 'kind']);
    this.throttles = metrics.counter('dynamodb_throttles_total', 'Throttled or partly processed calls.', [
      'table',
    ]);
    this.client = this.connect({ maxAttempts: 3, requestTimeoutMs: 5000 });
    this.noRetryClient = this.connect(NO_RETRY);
    this.directQueries = new DirectQueryClient(this.connect(NO_RETRY), NO_RETRY, {
      onUnits: (tableName, units) => this.units.inc({ table: this.label(tableName), kind: 'read' }, units),
      onThrottle: (tableName) => this.countThrottle(tableName),
    });
  }

  /** One quick attempt that goes around most of the SDK, for the hottest path. No attribute may be binary. */
  queryDirectly(input: QueryCommandInput): Promise<QueryPage> {
    return this.directQueries.query(input);
  }

  get protectsTables(): boolean {
    return this.settings.protectsTables;
  }

  table(name: string): string {
    return `${this.settings.resourcePrefix}-${name}`;
  }

  /** Starts the table's count of throttles at 0, since Prometheus sees no rise in a series' first sample. */
  watchThrottles({ name }: { readonly name: string }): void {
    this.throttles.inc({ table: this.label(this.table(name)) }, 0);
  }

  countThrottle(tableName: string): void {
    this.throttles.inc({ table: this.label(tableName) });
  }

  onApplicationShutdown(): void {
    this.client.destroy();
    this.noRetryClient.destroy();
    this.directQueries.destroy();
  }

  private connect(policy: RetryPolicy): DynamoDBClient {
    const { standIns } = this.addresses;
    const client = new DynamoDBClient({
      ...awsClientConfig(policy, standIns),
      endpoint: standIns?.dynamoEndpoint,
      requestHandler: dynamoHandler(policy),
      cacheMiddleware: true,
    });
    client.middlewareStack.add(
      (next, { commandName = '' }) =>
        async (call) => {
          const { TableName, RequestItems = {} } = call.input as {
            TableName?: string;
            RequestItems?: object;
          };
          const tableName = TableName ?? Object.keys(RequestItems)[0] ?? '';
          try {
            const result = await next(call);
            const consumed = (result.output as { ConsumedCapacity?: ConsumedCapacity | ConsumedCapacity[] })
              .ConsumedCapacity;
            const units = (Array.isArray(consumed) ? consumed[0] : consumed)?.CapacityUnits;
            if (units)
              this.units.inc(
                { table: this.label(tableName), kind: READS.test(commandName) ? 'read' : 'write' },
                units,
              );
            return result;
          } catch (error) {
            if (isThrottling(error)) this.countThrottle(tableName);
            throw error;
          }
        },
      // Inside the retry loop, so that each throttled attempt is counted.
      { step: 'finalizeRequest', priority: 'low' },
    );
    client.middlewareStack.add(
      (next) => (call) => next({ ...call, input: { ReturnConsumedCapacity: 'TOTAL', ...call.input } }),
      { step: 'initialize' },
    );
    client.middlewareStack.add(attemptDeadline(policy), AROUND_EACH_ATTEMPT);
    return client;
  }

  /** Monthly tables share one label. */
  private label(tableName: string): string {
    return tableName.slice(this.settings.resourcePrefix.length + 1).replace(/-\d{4}-\d{2}$/, '');
  }
}
