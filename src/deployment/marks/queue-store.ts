import { GetQueueUrlCommand, ListQueueTagsCommand, SQSClient, TagQueueCommand } from '@aws-sdk/client-sqs';
import { AROUND_EACH_ATTEMPT, type QueueClient, awsClientConfig, replyDeadline } from '#aws';
import type { StoreAddresses } from '#runtime';
import { EMPTY, type Inspection, type Sample, type Store } from './store.js';

const MARK_TAG = 'endcap-deployment';
const RETRY_POLICY = { maxAttempts: 2, requestTimeoutMs: 4000 };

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
    const { Tags } = await this.sqs.send(new ListQueueTagsCommand({ QueueUrl }));
    return { exists: true, mark: Tags?.[MARK_TAG] };
  }

  async sample(): Promise<Sample> {
    if ((await this.url()) === undefined) return EMPTY;
    return { isEmpty: (await this.queues.depth(this.queue)) === 0, campaignIds: [] };
  }

  async holdsData(): Promise<boolean> {
    return !(await this.sample()).isEmpty;
  }

  async createAndMark(deploymentId: string): Promise<void> {
    await this.queues.create(this.queue);
    if ((await this.inspect()).mark === undefined) await this.replaceMark(deploymentId);
  }

  async replaceMark(mark: string): Promise<void> {
    await this.sqs.send(new TagQueueCommand({ QueueUrl: await this.url(), Tags: { [MARK_TAG]: mark } }));
  }

  private async url(): Promise<string | undefined> {
    try {
      return (await this.sqs.send(new GetQueueUrlCommand({ QueueName: this.queueName }))).QueueUrl;
    } catch (error) {
      if ((error as Error).name === 'QueueDoesNotExist') return undefined;
      throw error;
    }
  }
}
