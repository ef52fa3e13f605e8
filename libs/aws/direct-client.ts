import type { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import type { SQSClient } from '@aws-sdk/client-sqs';
import type { UndiciHttpHandler } from '@smithy/undici-http-handler';
import { z } from 'zod';
import { readJson } from '#core';
import type { Middleware, RetryPolicy } from './client-config.js';
import { attemptDeadline } from './transport.js';

type Signer = Awaited<ReturnType<DynamoDBClient['config']['signer']>>;
type HttpRequest = Parameters<UndiciHttpHandler['handle']>[0];

/** What the SDK made of an operation: where it goes, and what signs it. */
interface Route {
  readonly endpoint: Pick<HttpRequest, 'protocol' | 'hostname' | 'port' | 'path'>;
  readonly headers: Readonly<Record<string, string>>;
  readonly signer: Signer;
}

const KEPT_HEADERS = new Set(['host', 'content-type', 'x-amz-target', 'x-amzn-query-mode']);

const errorBodySchema = z.object({ __type: z.string(), message: z.string().optional() });

/**
 * Sends one operation of a JSON service as plain signed JSON, since the SDK's middleware and serialisers take most of a
 * call's processor time. The first call, and each one after a refusal, goes through the SDK, which finds the endpoint and
 * corrects for a skewed clock. The signer and the credentials are always the SDK's. No field may be binary.
 */
export class DirectClient<Input extends object, Output> {
  private route: Route | undefined;
  private readonly inTime: Middleware;

  /** `client` is for this operation alone. It makes one attempt, through `undiciHandler`. */
  constructor(
    private readonly client: DynamoDBClient | SQSClient,
    private readonly sendBySdk: (input: Input) => Promise<Output>,
    policy: RetryPolicy,
  ) {
    this.inTime = attemptDeadline(policy);
    (client as DynamoDBClient).middlewareStack.add(
      (next) => async (call) => {
        const reply = await next(call);
        const { protocol, hostname, port, path, headers } = call.request as HttpRequest;
        this.route = {
          endpoint: { protocol, hostname, port, path },
          headers: Object.fromEntries(Object.entries(headers).filter(([name]) => KEPT_HEADERS.has(name))),
          signer: await client.config.signer(),
        };
        return reply;
      },
      { step: 'finalizeRequest', priority: 'low' },
    );
  }

  call(input: Input): Promise<Output> {
    const { route } = this;
    return route === undefined ? this.sendBySdk(input) : this.inTime(() => this.send(input, route))(input);
  }

  destroy(): void {
    this.client.destroy();
  }

  private async send(input: Input, { endpoint, headers, signer }: Route): Promise<Output> {
    const { requestHandler, systemClockOffset } = this.client.config;
    const request = await signer.sign(
      { ...endpoint, method: 'POST', headers: { ...headers }, body: Buffer.from(JSON.stringify(input)) },
      { signingDate: new Date(Date.now() + systemClockOffset) },
    );
    const { response } = await (requestHandler as UndiciHttpHandler).handle(request as HttpRequest);
    const body = await (response.body as { text(): Promise<string> }).text();
    if (response.statusCode === 200) return JSON.parse(body) as Output;
    this.route = undefined;
    throw toError(response.statusCode, body);
  }
}

/** With the fields of the SDK's errors that tell an outage from a fault. */
function toError(httpStatusCode: number, body: string): Error {
  const { __type = 'Error', message = `The service answered ${httpStatusCode}.` } =
    readJson(body, errorBodySchema) ?? {};
  return Object.assign(new Error(message), {
    name: __type.replace(/.*#/, ''),
    $metadata: { httpStatusCode },
  });
}
