import { Controller, Get, Post, Query, type StreamableFile } from '@nestjs/common';
import { ApiResponse, ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { NOT_FOUND, flagSchema } from '#core';
import { type BodyStream, type Page, StreamedBody, pageQuery, pageSchema } from '#http';
import { TOO_MANY_WAITING } from '#jobs';
import { Actor, Operation, READERS } from '../../access/index.js';
import {
  type ImportAnswer,
  UPLOAD_OPTIONS,
  UploadBody,
  WORKBOOK_TYPE,
  importSchema,
} from '../../imports/index.js';
import { CampaignId } from '../catalog/campaign-id.js';
import { ARCHIVED } from '../catalog/campaign.service.js';
import { AudienceService, type ImportOptions, NOT_TARGETED } from './audience.service.js';
import { listDownload } from './list-download.js';
import { PartitionMonitor, type PartitionReport, partitionReportSchema } from './partition-monitor.js';

const versionSchema = z
  .string()
  .regex(/^\d{1,9}$/, 'must be a whole number from 0')
  .transform(Number);

const importOptionsSchema = z
  .strictObject({
    mode: z.enum(['replace', 'add', 'remove']),
    ...UPLOAD_OPTIONS,
    allowShrink: flagSchema.prefault('false').meta({
      description: 'Let a replace leave under half of the audience, or keep nobody of 100 or more.',
    }),
    allowUntargeted: flagSchema
      .prefault('false')
      .meta({ description: 'Store the list although the campaign is not targeted.', example: 'true' }),
    skipEmpty: flagSchema.prefault('false').meta({ description: 'Pass over the rows that have no id.' }),
    ifVersion: versionSchema.optional().meta({
      description: 'Fail unless the list is still at this version: the `baseVersion` of a dry run.',
    }),
    header: flagSchema
      .prefault('true')
      .meta({ description: 'With `false`, the first column of a table holds the ids.' }),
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

const downloadSchema = z.strictObject({
  version: versionSchema.optional().meta({ description: 'An earlier version of the list.' }),
  format: z
    .enum(['csv', 'xlsx'])
    .default('csv')
    .meta({ description: 'In a workbook, Excel keeps the zeros of an id such as `00123`.' }),
});
type DownloadQuery = z.infer<typeof downloadSchema>;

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
    [WORKBOOK_TYPE]: 'The bytes of an .xlsx file',
  })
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
  upload(
    @Actor() actor: string,
    @CampaignId() id: string,
    @Query({ schema: importOptionsSchema }) options: ImportOptions,
    @StreamedBody() body: BodyStream,
  ): Promise<ImportAnswer> {
    return this.audiences.upload(actor, id, options, body);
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
  @ApiResponse({
    status: 200,
    content: {
      'text/csv': { schema: { type: 'string' } },
      [WORKBOOK_TYPE]: { schema: { type: 'string', format: 'binary' } },
    },
  })
  @Operation({
    summary: 'Download the audience, as a file that imports again unchanged',
    scopes: READERS,
    answers: 'text/csv',
    problems: [NOT_FOUND, ARCHIVED],
  })
  async export(
    @CampaignId() id: string,
    @Query({ schema: downloadSchema }) { version, format }: DownloadQuery,
  ): Promise<StreamableFile> {
    const name = version === undefined ? `${id}-audience` : `${id}-audience-v${version}`;
    return listDownload(name, format, await this.audiences.members(id, version));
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
