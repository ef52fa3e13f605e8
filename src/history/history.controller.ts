import { Controller, Get, Post, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { type BodyStream, type Page, StreamedBody, pageSchema } from '#http';
import { TOO_MANY_WAITING } from '#jobs';
import { Actor, Operation, READERS } from '../access/index.js';
import {
  type ImportAnswer,
  type ImportListQuery,
  UploadBody,
  importListSchema,
  importSchema,
} from '../imports/index.js';
import { type HistoryQuery, historyQuerySchema } from './history-options.js';
import { HistoryService } from './history.service.js';

const currencySchema = z.object({
  currency: z
    .string()
    .nullable()
    .meta({ description: 'An ISO 4217 code, or null if none is known.', example: 'USD' }),
});

@ApiTags('Events')
@Controller('v1')
export class HistoryController {
  constructor(private readonly history: HistoryService) {}

  @Post('events/imports')
  @UploadBody({
    'text/csv': 'id,at,type,userId,value\norder-1,2026-03-02 10:00,conversion,u1,12.50',
    'application/x-ndjson':
      '{"id":"order-2","at":"2026-03-02T10:00:00Z","type":"conversion","userId":"u1","value":"12.5"}',
  })
  @Operation({
    summary: 'Upload a history of events',
    description:
      'CSV, an `.xlsx` workbook or JSON Lines. It takes effect whole or not at all, and the same file counts once. A dry run shows what would be read, and if it fails, the columns and types that it found.',
    scopes: ['manage'],
    body: 'streamed',
    statuses: [202],
    answers: importSchema,
    problems: [TOO_MANY_WAITING],
  })
  upload(
    @Actor() actor: string,
    @Query({ schema: historyQuerySchema }) query: HistoryQuery,
    @StreamedBody() body: BodyStream,
  ): Promise<ImportAnswer> {
    return this.history.upload(actor, query, body);
  }

  @Get('events/imports')
  @Operation({
    summary: 'List the imports of events and their reverts, newest first',
    scopes: READERS,
    answers: pageSchema(importSchema),
  })
  list(@Query({ schema: importListSchema }) query: ImportListQuery): Promise<Page<ImportAnswer>> {
    return this.history.list(query);
  }

  @Get('currency')
  @Operation({
    summary: "The deployment's currency",
    description: 'It is `ENDCAP_CURRENCY`, or else the one that imported files have named.',
    scopes: [...READERS, 'report'],
    forAdvertisers: 'open',
    answers: currencySchema,
  })
  async currency(): Promise<z.infer<typeof currencySchema>> {
    return { currency: await this.history.currency() };
  }
}
