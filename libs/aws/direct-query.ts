import {
  type DynamoDBClient,
  QueryCommand,
  type QueryCommandInput,
  type QueryCommandOutput,
} from '@aws-sdk/client-dynamodb';
import type { UndiciHttpHandler } from '@smithy/undici-http-handler';
import { z } from 'zod';
import { readJson } from '#core';
import { isThrottling } from '#runtime';
import type { RetryPolicy } from './client-config.js';
import { attemptDeadline } from './dynamo-transport.js';

export type QueryPage = Pick<QueryCommandOutput, 'Items' | 'LastEvaluatedKey' | 'ConsumedCapacity'>;

type Signer = Awaited<ReturnType<DynamoDBClient['config']['signer']>>;
type HttpRequest = Parameters<UndiciHttpHandler['handle']>[0];
type Endpoint = Pick<HttpRequest, 'protocol' | 'hostname' | 'port' | 'path'> & { readonly host: string };

export interface QueryMeter {
  onUnits(tableName: string, units: number): void;
  onThrottle(tableName: string): void;
}

const errorBodySchema = z.object({ __type: z.string(), message: z.string().optional() });

/**
 * Sends Queries as plain signed JSON, since the SDK's middleware and serialisers take most of a call's processor time.
 * The first call, and each one after a refusal, goes through the SDK, which finds the endpoint and corrects for a skewed
 * clock. The signer and the credentials are always the SDK's.
 */
export class DirectQueryClient {
  private route: { readonly endpoint: Endpoint; readonly signer: Signer } | undefined;
  private readonly sendInTime: (call: () => Promise<QueryPage>) => Promise<QueryPage>;

  /** `client` is for this class alone, and meters its own calls. */
  constructor(
    private readonly client: DynamoDBClient,
    policy: RetryPolicy,
    private readonly meter: QueryMeter,
  ) {
    this.sendInTime = attemptDeadline(policy)((call: () => Promise<QueryPage>) => call());
    client.middlewareStack.add(
      (next) => async (call) => {
        const reply = await next(call);
        const { protocol, hostname, port, path, headers } = call.request as HttpRequest;
        const endpoint = { protocol, hostname, port, path, host: headers.host ?? hostname };
        this.route = { endpoint, signer: await client.config.signer() };
        return reply;
      },
      { step: 'finalizeRequest', priority: 'low' },
    );
  }

  query(input: QueryCommandInput): Promise<QueryPage> {
    const { route } = this;
    return route === undefined
      ? this.client.send(new QueryCommand(input))
      : this.sendInTime(() => this.send(input, route.endpoint, route.signer));
  }

  destroy(): void {
    this.client.destroy();
  }

  private async send(
    input: QueryCommandInput,
    { host, ...endpoint }: Endpoint,
    signer: Signer,
  ): Promise<QueryPage> {
    const { requestHandler, systemClockOffset } = this.client.config;
    const request = await signer.sign(
      {
        ...endpoint,
        method: 'POST',
        headers: {
          host,
          'content-type': 'application/x-amz-json-1.0',
          'x-amz-target': 'DynamoDB_20120810.Query',
        },
        body: JSON.stringify({ ...input, ReturnConsumedCapacity: 'TOTAL' }),
      },
      { signingDate: new Date(Date.now() + systemClockOffset) },
    );
    const { response } = await (requestHandler as UndiciHttpHandler).handle(request as HttpRequest);
    const body = await (response.body as { text(): Promise<string> }).text();
    const { TableName = '' } = input;
    if (response.statusCode !== 200) {
      this.route = undefined;
      const error = toError(response.statusCode, body);
      if (isThrottling(error)) this.meter.onThrottle(TableName);
      throw error;
    }
    const page = JSON.parse(body) as QueryPage;
    this.meter.onUnits(TableName, page.ConsumedCapacity?.CapacityUnits ?? 0);
    return page;
  }
}

/** With the fields of the SDK's errors that tell an outage from a fault. */
function toError(httpStatusCode: number, body: string): Error {
  const { __type = 'Error', message = `DynamoDB answered ${httpStatusCode}.` } =
    readJson(body, errorBodySchema) ?? {};
  return Object.assign(new Error(message), {
    name: __type.replace(/.*#/, ''),
    $metadata: { httpStatusCode },
  });
}
