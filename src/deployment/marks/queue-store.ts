import { ListQueueTagsCommand, TagQueueCommand } from '@aws-sdk/client-sqs';
import type { QueueClient } from '#aws';
import { isThrottling } from '#runtime';
import { withRetries } from '../copying.js';
import { EMPTY, type Inspection, type Sample, type Store } from './store.js';

const MARK_TAG = 'endcap-deployment';

/** An SQS queue. Its mark is a tag. */
export class QueueStore implements Store {
  readonly name: string;
  readonly label: string;
  readonly setting = 'ENDCAP_RESOURCE_PREFIX';
  readonly role = 'replaceable';

  constructor(
    private readonly queues: QueueClient,
    readonly queue: string,
    prefix: string,
  ) {
    this.name = `queue:${queue}`;
    this.label = `the SQS queue ${prefix}-${queue}`;
  }

  async inspect(): Promise<Inspection> {
    const QueueUrl = await this.url();
    if (QueueUrl === undefined) return { exists: false };
    const { Tags } = await patiently(() => this.queues.client.send(new ListQueueTagsCommand({ QueueUrl })));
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
    await patiently(() => this.queues.create(this.queue, tags));
    if ((await this.inspect()).mark === undefined) await this.replaceMark(deploymentId);
  }

  async replaceMark(mark: string): Promise<void> {
    const input = { QueueUrl: await this.url(), Tags: { [MARK_TAG]: mark } };
    await patiently(() => this.queues.client.send(new TagQueueCommand(input)));
  }

  private url(): Promise<string | undefined> {
    return this.queues.url(this.queue).catch((error: unknown) => {
      if (!isMissingQueue(error)) throw error;
      return undefined;
    });
  }
}

/** SQS takes 30 calls about tags a second, and denies that a queue exists for a second after it was created. */
function patiently<Result>(call: () => Promise<Result>): Promise<Result> {
  return withRetries(call, (error) => isThrottling(error) || isMissingQueue(error));
}

function isMissingQueue(error: unknown): boolean {
  return (error as Error).name === 'QueueDoesNotExist';
}
