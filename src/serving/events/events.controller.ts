import { Body, Controller, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { Clock, boundedList } from '#core';
import { Settings } from '#runtime';
import { Operation } from '../../access/index.js';
import { checkEvent, sentEventSchema } from '../../events/index.js';
import { chargeResultSchema } from './event-charges.js';
import { EventIntakeService, type IndexedEvent } from './event-intake.service.js';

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
  charges: z.array(chargeResultSchema).meta({
    description:
      'One for each event that has a price, and for each impression or click of an unknown campaign.',
  }),
});
type Receipt = z.infer<typeof receiptSchema>;

@ApiTags('Events')
@Controller('v1/events')
export class EventsController {
  constructor(
    private readonly intake: EventIntakeService,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  @Post()
  @Operation({
    summary: 'Send up to 1,000 events',
    description:
      'The answer comes once they are in the queue, and the priced ones are charged. After a 503, send the same batch again.',
    scopes: ['serve'],
    body: 'batch',
    decimalKey: 'value',
    hot: true,
    statuses: [202],
    answers: receiptSchema,
    idempotent: true,
  })
  async send(@Body({ schema: eventBatchSchema }) { items }: EventBatch): Promise<Receipt> {
    const now = this.clock.now();
    const events: IndexedEvent[] = [];
    const rejected: Receipt['rejected'] = [];
    for (const [index, item] of items.entries()) {
      const checked = checkEvent(item, now, this.settings.pageQueryKeys);
      if (typeof checked === 'string') rejected.push({ index, message: checked.slice(0, 500) });
      else events.push({ index, event: checked });
    }
    return { accepted: events.length, rejected, charges: await this.intake.accept(events) };
  }
}
