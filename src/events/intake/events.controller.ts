import { Body, Controller, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { Clock, boundedList } from '#core';
import { Settings } from '#runtime';
import { Operation } from '../../access/index.js';
import { EventPublisher } from './event-publisher.js';
import { checkEvent, sentEventSchema } from './sent-event.js';
import type { StoredEvent } from './stored-event.js';

// Described but not checked here, so that one bad event does not refuse the others.
const describedEvent = z
  .unknown()
  .meta({ ...z.toJSONSchema(sentEventSchema, { io: 'input', target: 'openapi-3.0' }) });

const eventBatchSchema = z.strictObject({ items: boundedList(describedEvent, { min: 0, max: 1000 }) }).meta({
  example: {
    items: [
      {
        id: 'e1',
        at: '2026-03-02T10:00:00Z',
        type: 'view',
        userId: 'u1',
        sessionId: 's1',
        url: 'https://www.example.com/a.html',
        category: 'News',
        device: 'smart',
        campaignId: 'spring-sale',
      },
    ],
  },
});
type EventBatch = z.infer<typeof eventBatchSchema>;

const receiptSchema = z.object({
  accepted: z.int().min(0),
  rejected: z.array(z.object({ index: z.int().min(0), message: z.string() })),
});
type Receipt = z.infer<typeof receiptSchema>;

@ApiTags('Events')
@Controller('v1/events')
export class EventsController {
  constructor(
    private readonly publisher: EventPublisher,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  @Post()
  @Operation({
    summary: 'Send up to 1,000 events',
    description: 'The answer comes once they are in the queue. After a 503, send the same batch again.',
    scopes: ['serve'],
    body: 'batch',
    hot: true,
    statuses: [202],
    answers: receiptSchema,
  })
  async send(@Body({ schema: eventBatchSchema }) { items }: EventBatch): Promise<Receipt> {
    const now = this.clock.now();
    const events: StoredEvent[] = [];
    const rejected: Receipt['rejected'] = [];
    for (const [index, item] of items.entries()) {
      const checked = checkEvent(item, now, this.settings.pageQueryKeys);
      if (typeof checked === 'string') rejected.push({ index, message: checked.slice(0, 500) });
      else events.push(checked);
    }
    await this.publisher.publish(events);
    return { accepted: events.length, rejected };
  }
}
