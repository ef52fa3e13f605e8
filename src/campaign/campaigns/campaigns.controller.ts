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
import { type Caller, CurrentCaller, Operation, READERS } from '../../access/index.js';
import { CampaignCreator } from './campaign-creator.js';
import { CampaignHooks } from './campaign-hooks.js';
import { CampaignId } from './campaign-id.js';
import { CampaignLister } from './campaign-lister.js';
import type { Campaign } from './campaign-row.js';
import {
  type CampaignAnswer,
  type CampaignChanges,
  type Decision,
  type UnreviewedChanges,
  decisionSchema,
  unreviewedSchema,
  type NewCampaign,
  type NewCopy,
  campaignChangesSchema,
  campaignSchema,
  newCampaignSchema,
  newCopySchema,
} from './campaign-schemas.js';
import { noSuchCampaign } from './campaign-snapshot.js';
import { ADVERTISER_FIXED, ARCHIVED, CampaignService } from './campaign.service.js';
import {
  type CampaignListQuery,
  type ListedCampaign,
  campaignListSchema,
  listedCampaignSchema,
} from './listing-schemas.js';
import { isVisibleTo, shownTo } from './self-service.js';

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
    forAdvertisers: 'own-work',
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
    return this.answerCreated(caller, await this.creator.create(submitterOf(caller, key), fields), reply);
  }

  @Get()
  @Operation({
    summary: 'List and search campaigns',
    scopes: READERS,
    forAdvertisers: 'own-rows',
    answers: pageSchema(listedCampaignSchema),
  })
  list(
    @CurrentCaller() caller: Caller,
    @Query({ schema: campaignListSchema }) query: CampaignListQuery,
  ): Promise<Page<ListedCampaign>> {
    return this.lister.list(caller, query);
  }

  @Get(':id')
  @Operation({
    summary: 'Read a campaign',
    scopes: READERS,
    forAdvertisers: 'own-campaign',
    answers: campaignSchema,
    problems: [NOT_FOUND],
  })
  async get(
    @CurrentCaller() caller: Caller,
    @CampaignId() id: string,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<CampaignAnswer> {
    return this.answer(caller, await this.campaigns.get(id), reply);
  }

  @Patch(':id')
  @IfMatchHeader
  @Operation({
    summary: 'Change the fields sent',
    scopes: ['manage'],
    forAdvertisers: 'own-campaign',
    body: 'ordinary',
    answers: campaignSchema,
    problems: [NOT_FOUND, ARCHIVED, ADVERTISER_FIXED, PRECONDITION_FAILED],
  })
  async change(
    @CurrentCaller() caller: Caller,
    @CampaignId() id: string,
    @Body({ schema: campaignChangesSchema }) changes: CampaignChanges,
    @Headers('If-Match') ifMatch: string | undefined,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<CampaignAnswer> {
    return this.answer(caller, await this.campaigns.change(caller, id, changes, ifMatch), reply);
  }

  @Delete(':id')
  @IfMatchHeader
  @Operation({
    summary: 'Archive a campaign',
    description: 'Its reports stay, and its id is never reused.',
    scopes: ['manage'],
    forAdvertisers: 'own-campaign',
    problems: [NOT_FOUND, PRECONDITION_FAILED],
  })
  archive(
    @CurrentCaller() caller: Caller,
    @CampaignId() id: string,
    @Headers('If-Match') ifMatch: string | undefined,
  ): Promise<void> {
    return this.campaigns.archive(caller, id, ifMatch);
  }

  @Post(':id/copies')
  @IdempotencyHeader
  @Operation({
    summary: 'Copy a campaign',
    description:
      'The copy is unpublished. It has the fields, caps and list of its source, and no spend or claims.',
    scopes: ['manage'],
    forAdvertisers: 'own-campaign',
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
    return this.answerCreated(caller, await this.creator.copy(submitterOf(caller, key), id, fields), reply);
  }

  @Get(':id/review')
  @Operation({
    summary: 'What has changed since a campaign was last approved',
    description: "Its `ETag` is the campaign's.",
    scopes: READERS,
    answers: unreviewedSchema,
    problems: [NOT_FOUND],
  })
  async unreviewed(
    @CampaignId() id: string,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<UnreviewedChanges> {
    const campaign = await this.campaigns.get(id);
    reply.header('etag', etagOf(campaign.edition));
    return this.campaigns.unreviewedChanges(campaign);
  }

  @Post(':id/review')
  @IfMatchHeader
  @Operation({
    summary: "Approve or reject an advertiser's campaign",
    description: 'Send `If-Match`, so that you approve only what you have seen.',
    scopes: ['manage'],
    body: 'ordinary',
    answers: campaignSchema,
    problems: [NOT_FOUND, ARCHIVED, PRECONDITION_FAILED],
  })
  async review(
    @CurrentCaller() caller: Caller,
    @CampaignId() id: string,
    @Body({ schema: decisionSchema }) decision: Decision,
    @Headers('If-Match') ifMatch: string | undefined,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<CampaignAnswer> {
    return this.answer(caller, await this.campaigns.review(caller, id, decision, ifMatch), reply);
  }

  private async answerCreated(
    caller: Caller,
    campaign: Campaign,
    reply: FastifyReply,
  ): Promise<CampaignAnswer> {
    const answer = await this.answer(caller, campaign, reply);
    reply.header('location', `/v1/campaigns/${campaign.id}`);
    return answer;
  }

  private async answer(caller: Caller, campaign: Campaign, reply: FastifyReply): Promise<CampaignAnswer> {
    // The repeat of a request can find its campaign given to another advertiser.
    if (!isVisibleTo(caller, campaign)) throw noSuchCampaign(campaign.id);
    await this.hooks.beforeShow([campaign]);
    reply.header('etag', etagOf(campaign.edition));
    return shownTo(caller, this.hooks.present(campaign, this.clock.now()));
  }
}
