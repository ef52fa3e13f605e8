import { Controller, Get, Post, Query, type StreamableFile } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { NOT_FOUND, flagSchema } from '#core';
import { type BodyStream, type Page, StreamedBody, csvDownload, pageQuery, pageSchema } from '#http';
import { TOO_MANY_WAITING } from '#jobs';
import { Operation, READERS } from '../../access/index.js';
import { type ImportAnswer, UploadBody, importSchema } from '../../imports/index.js';
import { CampaignId } from '../catalog/campaign-id.js';
import { ARCHIVED } from '../catalog/campaign.service.js';
import { AudienceService, type ImportOptions } from './audience.service.js';
import { PartitionMonitor, type PartitionReport, partitionReportSchema } from './partition-monitor.js';

const importOptionsSchema = z
  .strictObject({
    mode: z.enum(['replace', 'add', 'remove']),
    dryRun: flagSchema.prefault('false').meta({ description: 'Count, and change nothing.' }),
    allowShrink: flagSchema
      .prefault('false')
      .meta({ description: 'Let a replace leave under half of the audience.' }),
    header: flagSchema
      .prefault('true')
      .meta({ description: 'With `false`, the first column of a CSV file holds the ids.' }),
    column: z
      .string()
      .trim()
      .min(1)
      .max(200)
      .optional()
      .meta({ description: 'The heading over the ids, if not `user_id`.' }),
  })
  .refine(({ header, column }) => header || column === undefined, {
    path: ['column'],
    error: 'cannot go with header=false',
  });

const importListSchema = z.strictObject(pageQuery(z.int()));
type ImportListQuery = z.infer<typeof importListSchema>;

@ApiTags('Audiences')
@Controller('v1')
export class AudiencesController {
  constructor(
    private readonly audiences: AudienceService,
    private readonly monitor: PartitionMonitor,
  ) {}

  @Post('campaigns/:id/audience/imports')
  @UploadBody({
    'text/csv': 'user_id\nu1\nu2',
    'text/plain': 'u1\nu2',
    'application/json': { userIds: ['u1', 'u2'] },
  })
  @Operation({
    summary: 'Upload a list of users',
    description:
      "It takes effect whole or not at all, after the campaign's earlier imports. The body may be gzipped.",
    scopes: ['manage'],
    body: 'streamed',
    statuses: [202],
    answers: importSchema,
    problems: [NOT_FOUND, ARCHIVED, TOO_MANY_WAITING],
  })
  upload(
    @CampaignId() id: string,
    @Query({ schema: importOptionsSchema }) options: ImportOptions,
    @StreamedBody() body: BodyStream,
  ): Promise<ImportAnswer> {
    return this.audiences.upload(id, options, body);
  }

  @Get('campaigns/:id/audience/imports')
  @Operation({
    summary: "List a campaign's imports, newest first",
    scopes: READERS,
    answers: pageSchema(importSchema),
    problems: [NOT_FOUND],
  })
  listImports(
    @CampaignId() id: string,
    @Query({ schema: importListSchema }) query: ImportListQuery,
  ): Promise<Page<ImportAnswer>> {
    return this.audiences.listImports(id, query.limit, query.cursor);
  }

  @Get('campaigns/:id/audience')
  @Operation({
    summary: 'Download the audience, as CSV that imports again unchanged',
    scopes: READERS,
    answers: 'text/csv',
    problems: [NOT_FOUND, ARCHIVED],
  })
  async export(@CampaignId() id: string): Promise<StreamableFile> {
    return csvDownload(`${id}-audience.csv`, await this.audiences.export(id));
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
