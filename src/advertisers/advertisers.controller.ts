import { Body, Controller, Get, Headers, Patch, Post, Query, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { ALREADY_EXISTS, NOT_FOUND } from '#core';
import { IfMatchHeader, PRECONDITION_FAILED, type Page, etagOf, pageSchema } from '#http';
import { Actor, Operation, READERS } from '../access/index.js';
import type { Advertiser } from './advertiser-row.js';
import {
  type AdvertiserAnswer,
  type AdvertiserChanges,
  AdvertiserId,
  type AdvertiserListQuery,
  type NewAdvertiser,
  advertiserChangesSchema,
  advertiserListSchema,
  advertiserSchema,
  newAdvertiserSchema,
  presentAdvertiser,
} from './advertiser-schemas.js';
import { AdvertiserService } from './advertiser.service.js';

@ApiTags('Advertisers')
@Controller('v1/advertisers')
export class AdvertisersController {
  constructor(private readonly advertisers: AdvertiserService) {}

  @Post()
  @Operation({
    summary: 'Create an advertiser',
    description: 'Its id must differ from every other in more than letter case. It starts without a cap.',
    scopes: ['manage'],
    body: 'ordinary',
    statuses: [201],
    answers: advertiserSchema,
    problems: [ALREADY_EXISTS],
  })
  async create(
    @Actor() actor: string,
    @Body({ schema: newAdvertiserSchema }) fields: NewAdvertiser,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<AdvertiserAnswer> {
    const advertiser = await this.advertisers.create(actor, fields);
    reply.header('location', `/v1/advertisers/${encodeURIComponent(advertiser.id)}`);
    return answer(advertiser, reply);
  }

  @Get()
  @Operation({
    summary: 'List advertisers, by id',
    scopes: [...READERS, 'report'],
    forAdvertisers: 'own-rows',
    answers: pageSchema(advertiserSchema),
  })
  list(@Query({ schema: advertiserListSchema }) query: AdvertiserListQuery): Promise<Page<AdvertiserAnswer>> {
    return this.advertisers.list(query);
  }

  @Get(':id')
  @Operation({
    summary: 'Read an advertiser',
    scopes: [...READERS, 'report'],
    forAdvertisers: 'own-advertiser',
    answers: advertiserSchema,
    problems: [NOT_FOUND],
  })
  async get(
    @AdvertiserId() id: string,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<AdvertiserAnswer> {
    return answer(await this.advertisers.get(id), reply);
  }

  @Patch(':id')
  @IfMatchHeader
  @Operation({
    summary: 'Rename an advertiser',
    scopes: ['manage'],
    body: 'ordinary',
    answers: advertiserSchema,
    problems: [NOT_FOUND, PRECONDITION_FAILED],
  })
  async change(
    @Actor() actor: string,
    @AdvertiserId() id: string,
    @Body({ schema: advertiserChangesSchema }) changes: AdvertiserChanges,
    @Headers('If-Match') ifMatch: string | undefined,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<AdvertiserAnswer> {
    return answer(await this.advertisers.change(actor, id, changes, ifMatch), reply);
  }
}

function answer(advertiser: Advertiser, reply: FastifyReply): AdvertiserAnswer {
  reply.header('etag', etagOf(advertiser.edition));
  return presentAdvertiser(advertiser);
}
