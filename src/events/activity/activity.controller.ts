import { Controller, Get, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { IdParam, type Page, type TimelineQuery, pageSchema, timelineQuerySchema } from '#http';
import { Operation, READERS } from '../../access/index.js';
import { type ActivityEvent, activityEventSchema } from './activity-event.js';
import { ActivityReader } from './activity-reader.js';

@ApiTags('Events')
@Controller('v1/users/:userId/activity')
export class ActivityController {
  constructor(private readonly reader: ActivityReader) {}

  @Get()
  @Operation({
    summary:
      "A user's clicks, conversions, refunds, claims and redemptions of the last 13 months, newest first",
    scopes: ['serve', ...READERS],
    answers: pageSchema(activityEventSchema),
  })
  list(
    @IdParam('userId') userId: string,
    @Query({ schema: timelineQuerySchema }) query: TimelineQuery,
  ): Promise<Page<ActivityEvent>> {
    return this.reader.read(userId, query);
  }
}
