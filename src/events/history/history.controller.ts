import { Controller, Post, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { timeZoneSchema } from '#core';
import { type BodyStream, StreamedBody } from '#http';
import { TOO_MANY_WAITING } from '#jobs';
import { Settings } from '#runtime';
import { Operation } from '../../access/index.js';
import { type ImportAnswer, UploadBody, importSchema } from '../../imports/index.js';
import { HistoryImporter } from './history-importer.js';

const historyQuerySchema = z.strictObject({
  timeZone: timeZoneSchema.optional().meta({ description: 'The zone of times that have no offset.' }),
  dateOrder: z.enum(['dmy', 'mdy']).optional().meta({ description: 'How to read dates such as 01/02/2027.' }),
  decimal: z.enum(['point', 'comma']).optional().meta({ description: 'How to read amounts such as 1,234.' }),
});
type HistoryQuery = z.infer<typeof historyQuerySchema>;

@ApiTags('Events')
@Controller('v1/events/imports')
export class HistoryController {
  constructor(
    private readonly importer: HistoryImporter,
    private readonly settings: Settings,
  ) {}

  @Post()
  @UploadBody({
    'text/csv': 'id,at,type,userId,value\norder-1,2026-03-02 10:00,conversion,u1,12.50',
    'application/x-ndjson':
      '{"id":"order-1","at":"2026-03-02T10:00:00Z","type":"conversion","userId":"u1","value":"12.5"}',
  })
  @Operation({
    summary: 'Upload a history of events',
    description:
      'It takes effect whole or not at all. Without ids each row is its own event, and the same file counts once.',
    scopes: ['manage'],
    body: 'streamed',
    statuses: [202],
    answers: importSchema,
    problems: [TOO_MANY_WAITING],
  })
  upload(
    @Query({ schema: historyQuerySchema }) query: HistoryQuery,
    @StreamedBody() body: BodyStream,
  ): Promise<ImportAnswer> {
    return this.importer.upload({ ...query, timeZone: query.timeZone ?? this.settings.timeZone }, body);
  }
}
