import {
  Body,
  Controller,
  Delete,
  Get,
  Headers,
  Param,
  Patch,
  Post,
  Query,
  type StreamableFile,
} from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { FORBIDDEN, NOT_FOUND, wholeNumberSchema } from '#core';
import { IDEMPOTENCY_KEY, IdempotencyHeader, KEY_REUSED, type Page, pageSchema, submitterOf } from '#http';
import { TOO_MANY_WAITING } from '#jobs';
import { type Caller, CurrentCaller, Operation } from '../access/index.js';
import { VERSION_GONE } from '../analytics/index.js';
import {
  type ListingQuery,
  type NewQuery,
  type OpenQuery,
  type QueryAnswer,
  type QueryChanges,
  listingQuerySchema,
  newQuerySchema,
  openQuerySchema,
  presentQuery,
  queryChangesSchema,
  querySchema,
} from './query-schemas.js';
import { ALREADY_ENDED, NOT_READY, QueryService } from './query.service.js';
import { RESULT_DAMAGED } from './result-store.js';
import { SubmissionService } from './submission.service.js';

const QueryId = Param('queryId', { schema: z.string() });
const REPORTERS = { scopes: ['report'], forAdvertisers: 'own-work' } as const;
const ONE_QUERY = { ...REPORTERS, answers: querySchema, problems: [NOT_FOUND] } as const;

@ApiTags('Reports')
@Controller('v1/reports/queries')
export class QueriesController {
  constructor(
    private readonly submissions: SubmissionService,
    private readonly queries: QueryService,
  ) {}

  @Post()
  @IdempotencyHeader
  @Operation({
    ...ONE_QUERY,
    summary: 'Submit a deferred query',
    description:
      'Its periods are resolved now. Results appear one by one, all from the same version of the data.',
    body: 'ordinary',
    statuses: [202],
    problems: [VERSION_GONE, KEY_REUSED, TOO_MANY_WAITING],
  })
  submit(
    @CurrentCaller() caller: Caller,
    @Headers(IDEMPOTENCY_KEY) key: string | undefined,
    @Body({ schema: newQuerySchema }) request: NewQuery,
  ): Promise<StreamableFile> {
    return this.submissions.submit(submitterOf(caller, key), request);
  }

  @Get()
  @Operation({
    summary: "Your queries, or your colleagues' shared ones, newest first and without results",
    ...REPORTERS,
    answers: pageSchema(querySchema),
  })
  history(
    @CurrentCaller() caller: Caller,
    @Query({ schema: listingQuerySchema }) query: ListingQuery,
  ): Promise<Page<QueryAnswer>> {
    return this.queries.list(caller, query);
  }

  @Get(':queryId')
  @Operation({
    ...ONE_QUERY,
    summary: 'Read a query and the results so far',
    problems: [NOT_FOUND, RESULT_DAMAGED],
  })
  async open(
    @CurrentCaller() caller: Caller,
    @QueryId id: string,
    @Query({ schema: openQuerySchema }) { results = true }: OpenQuery,
  ): Promise<StreamableFile | QueryAnswer> {
    return results ? this.queries.open(caller, id) : presentQuery(await this.queries.find(caller, id));
  }

  @Patch(':queryId')
  @Operation({
    ...ONE_QUERY,
    summary: 'Name a query, share it, or keep it as a favourite',
    description: 'Any other is deleted 90 days after it was made, or stopped being a favourite.',
    body: 'ordinary',
    problems: [NOT_FOUND, FORBIDDEN, RESULT_DAMAGED],
  })
  change(
    @CurrentCaller() caller: Caller,
    @QueryId id: string,
    @Body({ schema: queryChangesSchema }) changes: QueryChanges,
  ): Promise<StreamableFile> {
    return this.queries.change(caller, id, changes);
  }

  @Delete(':queryId')
  @Operation({
    summary: 'Delete a query, cancelling it first',
    ...REPORTERS,
    problems: [NOT_FOUND, FORBIDDEN],
  })
  delete(@CurrentCaller() caller: Caller, @QueryId id: string): Promise<void> {
    return this.queries.delete(caller, id);
  }

  @Post(':queryId/cancel')
  @Operation({
    ...ONE_QUERY,
    summary: 'Cancel a query, and stop its SQL',
    idempotent: true,
    problems: [NOT_FOUND, FORBIDDEN, ALREADY_ENDED],
  })
  cancel(@CurrentCaller() caller: Caller, @QueryId id: string): Promise<StreamableFile> {
    return this.queries.cancel(caller, id);
  }

  @Post(':queryId/rerun')
  @IdempotencyHeader
  @Operation({
    ...ONE_QUERY,
    summary: "Submit it again as a new query of your own, on today's data",
    statuses: [202],
    problems: [NOT_FOUND, KEY_REUSED, TOO_MANY_WAITING],
  })
  rerun(
    @CurrentCaller() caller: Caller,
    @Headers(IDEMPOTENCY_KEY) key: string | undefined,
    @QueryId id: string,
  ): Promise<StreamableFile> {
    return this.submissions.rerun(submitterOf(caller, key), id);
  }

  @Get(':queryId/endpoints/:index/csv')
  @Operation({
    summary: "Download one endpoint's result for a spreadsheet",
    ...REPORTERS,
    answers: 'text/csv',
    problems: [NOT_FOUND, NOT_READY, RESULT_DAMAGED],
  })
  csv(
    @CurrentCaller() caller: Caller,
    @QueryId id: string,
    @Param('index', { schema: wholeNumberSchema(0, 999).meta({ example: 0 }) })
    index: number,
  ): Promise<StreamableFile> {
    return this.queries.csv(caller, id, index);
  }
}
