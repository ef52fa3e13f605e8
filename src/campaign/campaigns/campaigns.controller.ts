import { Body, Controller, Delete, Get, Headers, Patch, Post, Query, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { ALREADY_EXISTS, Clock, NOT_FOUND } from '#core';
import {
  IDEMPOTENCY_KEY,
  IdempotencyHeader,
  IfMatchHeader,
  KEY_REUSED,
  PRECONDITION_FAILED,
  type Page,
  etagOf,
  pageSchema,
  submitterOf,
} from '#http';
import { Actor, type Caller, CurrentCaller, Operation, READERS } from '../../access/index.js';
import { CampaignCreator } from './campaign-creator.js';
import { CampaignHooks } from './campaign-hooks.js';
import { CampaignId } from './campaign-id.js';
import { CampaignLister } from './campaign-lister.js';
import type { Campaign } from './campaign-row.js';
import {
  type CampaignAnswer,
  type CampaignChanges,
  type NewCampaign,
  type NewCopy,
  campaignChangesSchema,
  campaignSchema,
  newCampaignSchema,
  newCopySchema,
} from './campaign-schemas.js';
import { ARCHIVED, CampaignService } from './campaign.service.js';
import {
  type CampaignListQuery,
  type ListedCampaign,
  campaignListSchema,
  listedCampaignSchema,
} from './listing-schemas.js';

@ApiTags('Campaigns')
@Controller('v1/campaigns')
export class CampaignsController {
  constructor(
    private readonly campaigns: CampaignService,
    private readonly creator: CampaignCreator,
    private readonly lister: CampaignLister,
    private readonly hooks: CampaignHooks,
    private readonly clock: Clock,
  ) {}

  @Post()
  @IdempotencyHeader
  @Operation({
    summary: 'Create a campaign',
    description:
      'By default it has a generated id, is unpublished and untargeted, begins now, and has no end or stock limit.',
    scopes: ['manage'],
    body: 'ordinary',
    statuses: [201],
    answers: campaignSchema,
    problems: [ALREADY_EXISTS, KEY_REUSED],
  })
  async create(
    @CurrentCaller() caller: Caller,
    @Headers(IDEMPOTENCY_KEY) key: string | undefined,
    @Body({ schema: newCampaignSchema }) fields: NewCampaign,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<CampaignAnswer> {
    return this.answerCreated(await this.creator.create(submitterOf(caller, key), fields), reply);
  }

  @Get()
  @Operation({
    summary: 'List and search campaigns',
    scopes: READERS,
    answers: pageSchema(listedCampaignSchema),
  })
  list(@Query({ schema: campaignListSchema }) query: CampaignListQuery): Promise<Page<ListedCampaign>> {
    return this.lister.list(query);
  }

  @Get(':id')
  @Operation({ summary: 'Read a campaign', scopes: READERS, answers: campaignSchema, problems: [NOT_FOUND] })
  async get(
    @CampaignId() id: string,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<CampaignAnswer> {
    return this.answer(await this.campaigns.get(id), reply);
  }

  @Patch(':id')
  @IfMatchHeader
  @Operation({
    summary: 'Change the fields sent',
    scopes: ['manage'],
    body: 'ordinary',
    answers: campaignSchema,
    problems: [NOT_FOUND, ARCHIVED, PRECONDITION_FAILED],
  })
  async change(
    @Actor() actor: string,
    @CampaignId() id: string,
    @Body({ schema: campaignChangesSchema }) changes: CampaignChanges,
    @Headers('If-Match') ifMatch: string | undefined,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<CampaignAnswer> {
    return this.answer(await this.campaigns.change(actor, id, changes, ifMatch), reply);
  }

  @Delete(':id')
  @IfMatchHeader
  @Operation({
    summary: 'Archive a campaign',
    description: 'Its reports stay, and its id is never reused.',
    scopes: ['manage'],
    problems: [NOT_FOUND, PRECONDITION_FAILED],
  })
  archive(
    @Actor() actor: string,
    @CampaignId() id: string,
    @Headers('If-Match') ifMatch: string | undefined,
  ): Promise<void> {
    return this.campaigns.archive(actor, id, ifMatch);
  }

  @Post(':id/copies')
  @IdempotencyHeader
  @Operation({
    summary: 'Copy a campaign',
    description:
      'The copy is unpublished. It has the fields, caps and list of its source, and no spend or claims.',
    scopes: ['manage'],
    body: 'ordinary',
    statuses: [201],
    answers: campaignSchema,
    problems: [NOT_FOUND, ALREADY_EXISTS, KEY_REUSED],
  })
  async copy(
    @CampaignId() id: string,
    @CurrentCaller() caller: Caller,
    @Headers(IDEMPOTENCY_KEY) key: string | undefined,
    @Body({ schema: newCopySchema }) fields: NewCopy,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<CampaignAnswer> {
    return this.answerCreated(await this.creator.copy(submitterOf(caller, key), id, fields), reply);
  }

  private answerCreated(campaign: Campaign, reply: FastifyReply): Promise<CampaignAnswer> {
    reply.header('location', `/v1/campaigns/${campaign.id}`);
    return this.answer(campaign, reply);
  }

  private async answer(campaign: Campaign, reply: FastifyReply): Promise<CampaignAnswer> {
    await this.hooks.beforeShow([campaign]);
    reply.header('etag', etagOf(campaign.edition));
    return this.hooks.present(campaign, this.clock.now());
  }
}
