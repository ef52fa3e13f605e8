import { GetQueueUrlCommand, ListQueueTagsCommand, SQSClient, TagQueueCommand } from '@aws-sdk/client-sqs';
import { AROUND_EACH_ATTEMPT, type QueueClient, awsClientConfig, replyDeadline } from '#aws';
import { type StoreAddresses, backoffMs, isThrottling, pause } from '#runtime';
import { EMPTY, type Inspection, type Sample, type Store } from './store.js';

const MARK_TAG = 'endcap-deployment';
const RETRY_POLICY = { maxAttempts: 2, requestTimeoutMs: 4000 };
const MAX_ATTEMPTS = 8;

export function connectSqs({ standIns }: StoreAddresses): SQSClient {
  const client = new SQSClient({
    ...awsClientConfig(RETRY_POLICY, standIns),
    endpoint: standIns?.sqsEndpoint,
    useQueueUrlAsEndpoint: false,
  });
  client.middlewareStack.add(replyDeadline(RETRY_POLICY), AROUND_EACH_ATTEMPT);
  return client;
}

/** An SQS queue. Its mark is a tag. */
export class QueueStore implements Store {
  readonly name: string;
  readonly label: string;
  readonly setting = 'ENDCAP_RESOURCE_PREFIX';
  readonly role = 'replaceable';
  private readonly queueName: string;
  /** Known once this process has created the queue, or found that it was there. */
  private createdUrl: string | undefined;

  constructor(
    private readonly sqs: SQSClient,
    private readonly queues: QueueClient,
    readonly queue: string,
    prefix: string,
  ) {
    this.queueName = `${prefix}-${queue}`;
    this.name = `queue:${queue}`;
    this.label = `the SQS queue ${this.queueName}`;
  }

  async inspect(): Promise<Inspection> {
    const QueueUrl = await this.url();
    if (QueueUrl === undefined) return { exists: false };
    const { Tags } = await this.patiently(() => this.sqs.send(new ListQueueTagsCommand({ QueueUrl })));
    return { exists: true, mark: Tags?.[MARK_TAG] };
  }

  async sample(): Promise<Sample> {
    if ((await this.url()) === undefined) return EMPTY;
    return { isEmpty: (await this.queues.depth(this.queue)) === 0, items: [] };
  }

  async holdsData(): Promise<boolean> {
    return !(await this.sample()).isEmpty;
  }

  async createAndMark(deploymentId: string): Promise<void> {
    const tags = (await this.url()) === undefined ? { [MARK_TAG]: deploymentId } : undefined;
    this.createdUrl = await this.patiently(() => this.queues.create(this.queue, tags));
    if ((await this.inspect()).mark === undefined) await this.replaceMark(deploymentId);
  }

  async replaceMark(mark: string): Promise<void> {
    const input = { QueueUrl: await this.url(), Tags: { [MARK_TAG]: mark } };
    await this.patiently(() => this.sqs.send(new TagQueueCommand(input)));
  }

  /** SQS takes 30 calls about tags a second, and denies that a queue exists for a second after it was created. */
  private async patiently<Result>(call: () => Promise<Result>): Promise<Result> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await call();
      } catch (error) {
        if (!(isThrottling(error) || isMissingQueue(error)) || attempt === MAX_ATTEMPTS) throw error;
        await pause(backoffMs(attempt, 200, 2000));
      }
    }
  }

  private async url(): Promise<string | undefined> {
    if (this.createdUrl !== undefined) return this.createdUrl;
    try {
      return (await this.sqs.send(new GetQueueUrlCommand({ QueueName: this.queueName }))).QueueUrl;
    } catch (error) {
      if (isMissingQueue(error)) return undefined;
      throw error;
    }
  }
}

function isMissingQueue(error: unknown): boolean {
  return (error as Error).name === 'QueueDoesNotExist';
}
