import {
  type AttributeValue,
  type ConsumedCapacity,
  DynamoDBClient,
  QueryCommand,
  type QueryCommandInput,
  type QueryCommandOutput,
} from '@aws-sdk/client-dynamodb';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import type { Counter } from 'prom-client';
import { Metrics, Settings, StoreAddresses, isThrottling } from '#runtime';
import { AROUND_EACH_ATTEMPT, type RetryPolicy, awsClientConfig } from './client-config.js';
import { DirectClient } from './direct-client.js';
import { attemptDeadline, undiciHandler } from './transport.js';

export type Item = Record<string, AttributeValue>;
export type QueryPage = Pick<QueryCommandOutput, 'Items' | 'LastEvaluatedKey' | 'ConsumedCapacity'>;

const NO_RETRY: RetryPolicy = { maxAttempts: 1, requestTimeoutMs: 2000 };
const ASK_FOR_UNITS = { ReturnConsumedCapacity: 'TOTAL' } as const;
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
  private readonly directQueries: DirectClient<QueryCommandInput, QueryPage>;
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
    this.client = this.metered(this.connect({ maxAttempts: 3, requestTimeoutMs: 5000 }));
    this.noRetryClient = this.metered(this.connect(NO_RETRY));
    const direct = this.connect(NO_RETRY);
    this.directQueries = new DirectClient(direct, (input) => direct.send(new QueryCommand(input)), NO_RETRY);
  }

  /** One quick attempt that goes around most of the SDK, for the hottest path. No attribute may be binary. */
  queryDirectly(input: QueryCommandInput): Promise<QueryPage> {
    return this.meter(
      input.TableName ?? '',
      'read',
      this.directQueries.call({ ...input, ...ASK_FOR_UNITS }),
      (page) => page,
    );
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
      requestHandler: undiciHandler(policy),
      cacheMiddleware: true,
    });
    client.middlewareStack.add(attemptDeadline(policy), AROUND_EACH_ATTEMPT);
    return client;
  }

  private metered(client: DynamoDBClient): DynamoDBClient {
    client.middlewareStack.add(
      (next, { commandName = '' }) =>
        (call) => {
          const { TableName, RequestItems = {} } = call.input as {
            TableName?: string;
            RequestItems?: object;
          };
          const tableName = TableName ?? Object.keys(RequestItems)[0] ?? '';
          return this.meter(
            tableName,
            READS.test(commandName) ? 'read' : 'write',
            next(call),
            ({ output }) => output,
          );
        },
      // Inside the retry loop, so that each throttled attempt is counted.
      { step: 'finalizeRequest', priority: 'low' },
    );
    client.middlewareStack.add(
      (next) => (call) => next({ ...call, input: { ...ASK_FOR_UNITS, ...call.input } }),
      { step: 'initialize' },
    );
    return client;
  }

  /** Counts the units that one attempt consumed, or that it was throttled. */
  private async meter<Reply>(
    tableName: string,
    kind: 'read' | 'write',
    attempt: Promise<Reply>,
    outputOf: (reply: Reply) => object,
  ): Promise<Reply> {
    try {
      const reply = await attempt;
      const { ConsumedCapacity: consumed } = outputOf(reply) as {
        ConsumedCapacity?: ConsumedCapacity | ConsumedCapacity[];
      };
      const units = (Array.isArray(consumed) ? consumed[0] : consumed)?.CapacityUnits;
      if (units) this.units.inc({ table: this.label(tableName), kind }, units);
      return reply;
    } catch (error) {
      if (isThrottling(error)) this.countThrottle(tableName);
      throw error;
    }
  }

  /** Monthly tables share one label. */
  private label(tableName: string): string {
    return tableName.slice(this.settings.resourcePrefix.length + 1).replace(/-\d{4}-\d{2}$/, '');
  }
}
