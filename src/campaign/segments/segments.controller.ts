import { Body, Controller, Delete, Get, Headers, Patch, Post, Query, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { ALREADY_EXISTS, NOT_FOUND } from '#core';
import { IfMatchHeader, PRECONDITION_FAILED, type Page, etagOf, pageSchema } from '#http';
import { Actor, Operation, READERS } from '../../access/index.js';
import type { Segment } from './segment-row.js';
import {
  type NewSegment,
  type SegmentAnswer,
  type SegmentChanges,
  SegmentId,
  type SegmentListQuery,
  newSegmentSchema,
  presentSegment,
  segmentChangesSchema,
  segmentListSchema,
  segmentSchema,
} from './segment-schemas.js';
import { IN_USE, SegmentService } from './segment.service.js';

@ApiTags('Segments')
@Controller('v1/segments')
export class SegmentsController {
  constructor(private readonly segments: SegmentService) {}

  @Post()
  @Operation({
    summary: 'Create a segment',
    description: 'A list of users that any number of campaigns can include or exclude. It starts empty.',
    scopes: ['manage'],
    body: 'ordinary',
    statuses: [201],
    answers: segmentSchema,
    problems: [ALREADY_EXISTS],
  })
  async create(
    @Actor() actor: string,
    @Body({ schema: newSegmentSchema }) fields: NewSegment,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<SegmentAnswer> {
    const segment = await this.segments.create(actor, fields);
    reply.header('location', `/v1/segments/${segment.id}`);
    return answer(segment, reply);
  }

  @Get()
  @Operation({ summary: 'List segments, by id', scopes: READERS, answers: pageSchema(segmentSchema) })
  list(@Query({ schema: segmentListSchema }) query: SegmentListQuery): Promise<Page<SegmentAnswer>> {
    return this.segments.list(query);
  }

  @Get(':id')
  @Operation({ summary: 'Read a segment', scopes: READERS, answers: segmentSchema, problems: [NOT_FOUND] })
  async get(
    @SegmentId() id: string,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<SegmentAnswer> {
    return answer(await this.segments.get(id), reply);
  }

  @Patch(':id')
  @IfMatchHeader
  @Operation({
    summary: 'Rename a segment, or make it an opt-out segment',
    scopes: ['manage'],
    body: 'ordinary',
    answers: segmentSchema,
    problems: [NOT_FOUND, PRECONDITION_FAILED],
  })
  async change(
    @Actor() actor: string,
    @SegmentId() id: string,
    @Body({ schema: segmentChangesSchema }) changes: SegmentChanges,
    @Headers('If-Match') ifMatch: string | undefined,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<SegmentAnswer> {
    return answer(await this.segments.change(actor, id, changes, ifMatch), reply);
  }

  @Delete(':id')
  @IfMatchHeader
  @Operation({
    summary: 'Delete a segment and its list',
    description:
      'Only archived campaigns may still name it, and it must not be an opt-out segment. Its id can be used again, for a new and empty segment.',
    scopes: ['manage'],
    problems: [NOT_FOUND, IN_USE, PRECONDITION_FAILED],
  })
  delete(
    @Actor() actor: string,
    @SegmentId() id: string,
    @Headers('If-Match') ifMatch: string | undefined,
  ): Promise<void> {
    return this.segments.delete(actor, id, ifMatch);
  }
}

function answer(segment: Segment, reply: FastifyReply): SegmentAnswer {
  reply.header('etag', etagOf(segment.edition));
  return presentSegment(segment);
}
