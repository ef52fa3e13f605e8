import { Injectable } from '@nestjs/common';
import { QueueClient, gatherSmallLists } from '#aws';
import { Clock, chunk } from '#core';
import { type CappedImpression, IMPRESSION_QUEUE } from './impressions.js';

/** With the longest ids, a message is then under 200 KB. */
const IMPRESSIONS_PER_MESSAGE = 250;

/** Queues impressions for counting. The queue is not that of analytics, so that its backlog never delays a cap. */
@Injectable()
export class ImpressionPublisher {
  readonly publish = gatherSmallLists<CappedImpression>((all) =>
    this.queues.send(
      IMPRESSION_QUEUE,
      chunk(all, IMPRESSIONS_PER_MESSAGE).map((impressions) => ({ sentAt: this.clock.now(), impressions })),
    ),
  );

  constructor(
    private readonly queues: QueueClient,
    private readonly clock: Clock,
  ) {}
}
