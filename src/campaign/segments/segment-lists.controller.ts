import { Controller, Get, Post, Query, type StreamableFile } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { DAMAGED_FILE } from '#catalog';
import { NOT_FOUND } from '#core';
import { type BodyStream, type Page, StreamedBody, pageSchema } from '#http';
import { TOO_MANY_WAITING } from '#jobs';
import { Actor, Operation, READERS } from '../../access/index.js';
import {
  type ImportAnswer,
  type ImportListQuery,
  importListSchema,
  importSchema,
} from '../../imports/index.js';
import { AudienceService } from '../audience/audience.service.js';
import { listDownload } from '../audience/list-download.js';
import {
  type ListDownloadQuery,
  ListDownloadResponse,
  ListUploadBody,
  type ListUploadOptions,
  listDownloadSchema,
  listUploadSchema,
} from '../audience/list-schemas.js';
import { type StoredList, listOfSegment } from '../audience/stored-list.js';
import { SegmentId } from './segment-schemas.js';
import { SegmentService } from './segment.service.js';

@ApiTags('Segments')
@Controller('v1/segments/:id')
export class SegmentListsController {
  constructor(
    private readonly segments: SegmentService,
    private readonly audiences: AudienceService,
  ) {}

  @Post('imports')
  @ListUploadBody
  @Operation({
    summary: "Upload a segment's users",
    description:
      "It takes effect whole or not at all, after the segment's earlier imports, and in every campaign that names the segment. The body may be gzipped.",
    scopes: ['manage'],
    body: 'streamed',
    statuses: [202],
    answers: importSchema,
    problems: [NOT_FOUND, TOO_MANY_WAITING],
  })
  async upload(
    @Actor() actor: string,
    @SegmentId() id: string,
    @Query({ schema: listUploadSchema }) options: ListUploadOptions,
    @StreamedBody() body: BodyStream,
  ): Promise<ImportAnswer> {
    return this.audiences.upload(actor, await this.listOf(id), options, body);
  }

  @Get('imports')
  @Operation({
    summary: "List a segment's imports, newest first",
    scopes: READERS,
    answers: pageSchema(importSchema),
    problems: [NOT_FOUND],
  })
  async listImports(
    @SegmentId() id: string,
    @Query({ schema: importListSchema }) query: ImportListQuery,
  ): Promise<Page<ImportAnswer>> {
    return this.audiences.listImports(await this.listOf(id), query);
  }

  @Get('members')
  @ListDownloadResponse
  @Operation({
    summary: "Download a segment's users, as a file that imports again unchanged",
    scopes: READERS,
    answers: 'text/csv',
    problems: [NOT_FOUND, DAMAGED_FILE],
  })
  async members(
    @SegmentId() id: string,
    @Query({ schema: listDownloadSchema }) query: ListDownloadQuery,
  ): Promise<StreamableFile> {
    return listDownload(
      `${id}-members`,
      query,
      await this.audiences.members(await this.listOf(id), query.version),
    );
  }

  private async listOf(id: string): Promise<StoredList> {
    return listOfSegment(await this.segments.get(id));
  }
}
