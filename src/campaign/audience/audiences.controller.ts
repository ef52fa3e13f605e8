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
import { CampaignId } from '../campaigns/campaign-id.js';
import { ARCHIVED, CampaignService } from '../campaigns/campaign.service.js';
import { AudienceService, NOT_TARGETED, listToUpload } from './audience.service.js';
import { listDownload } from './list-download.js';
import {
  type AudienceUploadOptions,
  type ListDownloadQuery,
  ListDownloadResponse,
  ListUploadBody,
  audienceUploadSchema,
  listDownloadSchema,
} from './list-schemas.js';
import { PartitionMonitor, type PartitionReport, partitionReportSchema } from './partition-monitor.js';
import { listOfCampaign } from './stored-list.js';

@ApiTags('Audiences')
@Controller('v1')
export class AudiencesController {
  constructor(
    private readonly campaigns: CampaignService,
    private readonly audiences: AudienceService,
    private readonly monitor: PartitionMonitor,
  ) {}

  @Post('campaigns/:id/audience/imports')
  @ListUploadBody
  @Operation({
    summary: 'Upload a list of users',
    description:
      "It takes effect whole or not at all, after the campaign's earlier imports. The body may be gzipped.",
    scopes: ['manage'],
    body: 'streamed',
    statuses: [202],
    answers: importSchema,
    problems: [NOT_FOUND, ARCHIVED, NOT_TARGETED, TOO_MANY_WAITING],
  })
  async upload(
    @Actor() actor: string,
    @CampaignId() id: string,
    @Query({ schema: audienceUploadSchema }) { allowUntargeted, ...options }: AudienceUploadOptions,
    @StreamedBody() body: BodyStream,
  ): Promise<ImportAnswer> {
    return this.audiences.upload(
      actor,
      listToUpload(await this.campaigns.get(id), allowUntargeted),
      options,
      body,
    );
  }

  @Get('campaigns/:id/audience/imports')
  @Operation({
    summary: "List a campaign's imports, newest first",
    scopes: READERS,
    answers: pageSchema(importSchema),
    problems: [NOT_FOUND],
  })
  async listImports(
    @CampaignId() id: string,
    @Query({ schema: importListSchema }) query: ImportListQuery,
  ): Promise<Page<ImportAnswer>> {
    return this.audiences.listImports(listOfCampaign(await this.campaigns.get(id)), query);
  }

  @Get('campaigns/:id/audience')
  @ListDownloadResponse
  @Operation({
    summary: 'Download the audience, as a file that imports again unchanged',
    scopes: READERS,
    answers: 'text/csv',
    problems: [NOT_FOUND, ARCHIVED, DAMAGED_FILE],
  })
  async export(
    @CampaignId() id: string,
    @Query({ schema: listDownloadSchema }) query: ListDownloadQuery,
  ): Promise<StreamableFile> {
    const list = listOfCampaign(await this.campaigns.get(id));
    return listDownload(`${id}-audience`, query, await this.audiences.members(list, query.version));
  }

  @Get('diagnostics/partitions')
  @Operation({
    summary: 'The oversized and hot user partitions that this instance has seen lately',
    scopes: READERS,
    answers: partitionReportSchema,
  })
  partitions(): PartitionReport {
    return this.monitor.report();
  }
}
