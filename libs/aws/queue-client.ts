import {
  ChangeMessageVisibilityBatchCommand,
  CreateQueueCommand,
  DeleteMessageBatchCommand,
  GetQueueAttributesCommand,
  GetQueueUrlCommand,
  ReceiveMessageCommand,
  SQSClient,
  type SQSClientConfig,
  SendMessageBatchCommand,
  type SendMessageBatchRequest,
  type SendMessageBatchResult,
  SetQueueAttributesCommand,
} from '@aws-sdk/client-sqs';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import pLimit from 'p-limit';
import { chunk, chunkByWeight } from '#core';
import { Settings, StoreAddresses } from '#runtime';
import { AROUND_EACH_ATTEMPT, type RetryPolicy, awsClientConfig, replyDeadline } from './client-config.js';
import { DirectClient } from './direct-client.js';
import { finishBatch } from './finish-batch.js';
import { attemptDeadline, undiciHandler } from './transport.js';

/** SQS holds 1 MiB in a message, and in a whole batch. */
const MAX_BATCH_BYTES = 1_000_000;
export const MAX_BATCH_MESSAGES = 10;
const SEND_PATIENCE = {
  maxPauseMs: 500,
  limit: { attempts: 4, failure: 'SQS keeps refusing part of a batch' },
};
const ONE_SEND: RetryPolicy = { maxAttempts: 1, requestTimeoutMs: 4000 };
const CALLS_AT_ONCE = 8;
/** The most that SQS allows. Its defaults are 4 days, and for older queues 256 KiB. */
const QUEUE_ATTRIBUTES = {
  MessageRetentionPeriod: String(14 * 24 * 3600),
  MaximumMessageSize: String(2 ** 20),
};
export const LONG_POLL_SECONDS = 20;

export interface Message {
  readonly id: string;
  readonly body: string;
  readonly receipt: string;
}

export interface ReceiveOptions {
  readonly max: number;
  readonly waitSeconds: number;
  readonly visibilitySeconds: number;
  readonly signal?: AbortSignal;
}

/** SQS standard queues, by their names without the deployment's prefix. */
@Injectable()
export class QueueClient implements OnApplicationShutdown {
  readonly client: SQSClient;
  private readonly poller: SQSClient;
  private readonly sender: DirectClient<SendMessageBatchRequest, SendMessageBatchResult>;
  private readonly urls = new Map<string, string>();

  constructor(
    private readonly settings: Settings,
    { standIns }: StoreAddresses,
  ) {
    const configOf = (policy: RetryPolicy): SQSClientConfig => ({
      ...awsClientConfig(policy, standIns),
      endpoint: standIns?.sqsEndpoint,
      useQueueUrlAsEndpoint: false,
    });
    const connect = (policy: RetryPolicy): SQSClient => {
      const client = new SQSClient(configOf(policy));
      client.middlewareStack.add(replyDeadline(policy), AROUND_EACH_ATTEMPT);
      return client;
    };
    this.client = connect({ maxAttempts: 2, requestTimeoutMs: 4000 });
    this.poller = connect({ maxAttempts: 1, requestTimeoutMs: (LONG_POLL_SECONDS + 5) * 1000 });
    const direct = new SQSClient({ ...configOf(ONE_SEND), requestHandler: undiciHandler(ONE_SEND) });
    direct.middlewareStack.add(attemptDeadline(ONE_SEND), AROUND_EACH_ATTEMPT);
    this.sender = new DirectClient(
      direct,
      (input) => direct.send(new SendMessageBatchCommand(input)),
      ONE_SEND,
    );
  }

  /** A queue that is there already is given the attributes that a new one gets, and no tags. */
  async create(queue: string, tags?: Record<string, string>): Promise<void> {
    const Attributes = QUEUE_ATTRIBUTES;
    try {
      const create = new CreateQueueCommand({ QueueName: this.fullName(queue), Attributes, tags });
      // Kept, since SQS cannot find a new queue by its name for a second.
      this.urls.set(queue, (await this.client.send(create)).QueueUrl ?? '');
    } catch (error) {
      // SQS says this only if the attributes differ. It has two names for it, and fauxqs adds a namespace.
      if (!/Queue(Name|Already)Exists$/.test((error as Error).name)) throw error;
      await this.client.send(new SetQueueAttributesCommand({ QueueUrl: await this.url(queue), Attributes }));
    }
  }

  /** Resolves once every message is in the queue. After a rejection, some of them may be. SQS delays by 900 s at most. */
  async send(queue: string, messages: readonly object[], delaySeconds?: number): Promise<void> {
    await this.sendBodies(queue, messages.map(toBody), delaySeconds);
  }

  async sendBodies(queue: string, bodies: readonly string[], DelaySeconds?: number): Promise<void> {
    const limits = { maxWeight: MAX_BATCH_BYTES, maxItems: MAX_BATCH_MESSAGES };
    for (const batch of chunkByWeight(bodies, (body) => Buffer.byteLength(body), limits)) {
      const QueueUrl = await this.url(queue);
      const entries = batch.map((MessageBody, index) => ({ Id: String(index), MessageBody, DelaySeconds }));
      await finishBatch(entries, SEND_PATIENCE, async (Entries) => {
        const { Failed = [] } = await this.sendBatch({ QueueUrl, Entries });
        return Entries.filter((entry) => Failed.some(({ Id }) => Id === entry.Id));
      });
    }
  }

  async receive(
    queue: string,
    { max, waitSeconds, visibilitySeconds, signal }: ReceiveOptions,
  ): Promise<Message[]> {
    const receive = new ReceiveMessageCommand({
      QueueUrl: await this.url(queue),
      MaxNumberOfMessages: Math.min(max, MAX_BATCH_MESSAGES),
      WaitTimeSeconds: waitSeconds,
      VisibilityTimeout: visibilitySeconds,
    });
    const { Messages = [] } = await this.poller.send(receive, { abortSignal: signal });
    return Messages.map(({ MessageId = '', Body = '', ReceiptHandle = '' }) => ({
      id: MessageId,
      body: Body,
      receipt: ReceiptHandle,
    }));
  }

  /** An entry that fails is delivered again, which every consumer allows for anyway. */
  async acknowledge(queue: string, messages: readonly Message[]): Promise<void> {
    const QueueUrl = await this.url(queue);
    await pLimit(CALLS_AT_ONCE).map(toEntries(messages), (Entries) =>
      this.client.send(new DeleteMessageBatchCommand({ QueueUrl, Entries })),
    );
  }

  async hide(queue: string, messages: readonly Message[], seconds: number): Promise<void> {
    const QueueUrl = await this.url(queue);
    await pLimit(CALLS_AT_ONCE).map(toEntries(messages), (entries) => {
      const Entries = entries.map((entry) => ({ ...entry, VisibilityTimeout: seconds }));
      return this.client.send(new ChangeMessageVisibilityBatchCommand({ QueueUrl, Entries }));
    });
  }

  /** Messages waiting or being worked on. SQS only estimates them. */
  async depth(queue: string): Promise<number> {
    const { Attributes } = await this.client.send(
      new GetQueueAttributesCommand({
        QueueUrl: await this.url(queue),
        AttributeNames: ['ApproximateNumberOfMessages', 'ApproximateNumberOfMessagesNotVisible'],
      }),
    );
    return (
      Number(Attributes?.ApproximateNumberOfMessages) +
      Number(Attributes?.ApproximateNumberOfMessagesNotVisible)
    );
  }

  onApplicationShutdown(): void {
    this.client.destroy();
    this.poller.destroy();
    this.sender.destroy();
  }

  /** Tries twice. If the first attempt was refused, the SDK makes the second. */
  private sendBatch(batch: SendMessageBatchRequest): Promise<SendMessageBatchResult> {
    return this.sender.call(batch).catch(() => this.sender.call(batch));
  }

  private fullName(queue: string): string {
    return `${this.settings.resourcePrefix}-${queue}`;
  }

  async url(queue: string): Promise<string> {
    let url = this.urls.get(queue);
    if (url === undefined) {
      url =
        (await this.client.send(new GetQueueUrlCommand({ QueueName: this.fullName(queue) }))).QueueUrl ?? '';
      this.urls.set(queue, url);
    }
    return url;
  }
}

function toEntries(messages: readonly Message[]): { Id: string; ReceiptHandle: string }[][] {
  return chunk(
    messages.map(({ receipt }, index) => ({ Id: String(index), ReceiptHandle: receipt })),
    MAX_BATCH_MESSAGES,
  );
}

/** SQS rejects U+FFFE and U+FFFF, and fauxqs all above them too. JSON already escapes the control characters. */
export function toBody(message: unknown): string {
  return JSON.stringify(message).replace(
    /[\ud800-\udfff\ufffe\uffff]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16)}`,
  );
}
