import { Body, Controller, Get, Headers, Patch, Post, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { Clock, NOT_FOUND } from '#core';
import { IfMatchHeader, PRECONDITION_FAILED, etagOf } from '#http';
import { Actor, Operation, READERS } from '../../access/index.js';
import { AdvertiserId } from '../../advertisers/index.js';
import { ARCHIVED, CampaignId } from '../../campaign/index.js';
import {
  type AdvertiserCapChanges,
  type BudgetAnswer,
  type CapChanges,
  type Settlement,
  advertiserCapChangesSchema,
  budgetSchema,
  capChangesSchema,
  presentBudget,
  settlementSchema,
} from './budget-schemas.js';
import { BudgetService, type OwnedBudget } from './budget.service.js';

@ApiTags('Budgets')
@Controller('v1')
export class BudgetsController {
  constructor(
    private readonly budgets: BudgetService,
    private readonly clock: Clock,
  ) {}

  @Get('campaigns/:id/budget')
  @Operation({
    summary: 'Read the caps and the spend, at most two flush intervals behind',
    scopes: READERS,
    forAdvertisers: 'own-campaign',
    answers: budgetSchema,
    problems: [NOT_FOUND],
  })
  async get(
    @CampaignId() id: string,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<BudgetAnswer> {
    return this.answer(await this.budgets.get(id), reply);
  }

  @Patch('campaigns/:id/budget')
  @IfMatchHeader
  @Operation({
    summary: 'Change the caps sent',
    description: '`null` removes a cap. Once it is answered, no instance accepts spend past the new caps.',
    scopes: ['manage'],
    forAdvertisers: 'own-campaign',
    body: 'ordinary',
    answers: budgetSchema,
    problems: [NOT_FOUND, ARCHIVED, PRECONDITION_FAILED],
  })
  async change(
    @Actor() actor: string,
    @CampaignId() id: string,
    @Body({ schema: capChangesSchema }) changes: CapChanges,
    @Headers('If-Match') ifMatch: string | undefined,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<BudgetAnswer> {
    return this.answer(await this.budgets.changeCaps(actor, id, changes, ifMatch), reply);
  }

  @Post('campaigns/:id/budget/settlements')
  @Operation({
    summary: 'Settle unconfirmed money',
    description:
      '`charge` counts it as spent, which is always safe. `release` is your word that it was not, beyond the charges in the ledger. It leaves what is `selfSettling` alone.',
    scopes: ['manage'],
    body: 'ordinary',
    answers: budgetSchema,
    problems: [NOT_FOUND, PRECONDITION_FAILED],
    idempotent: true,
  })
  async settle(
    @Actor() actor: string,
    @CampaignId() id: string,
    @Body({ schema: settlementSchema }) settlement: Settlement,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<BudgetAnswer> {
    return this.answer(await this.budgets.settle(actor, id, settlement), reply);
  }

  @Get('advertisers/:id/budget')
  @Operation({
    summary: "Read the cap over all an advertiser's campaigns, and their spend",
    scopes: READERS,
    forAdvertisers: 'own-advertiser',
    answers: budgetSchema,
    problems: [NOT_FOUND],
  })
  async getAdvertiser(
    @AdvertiserId() id: string,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<BudgetAnswer> {
    return this.answer(await this.budgets.getAdvertiser(id), reply);
  }

  @Patch('advertisers/:id/budget')
  @IfMatchHeader
  @Operation({
    summary: "Change the cap over all an advertiser's campaigns",
    description:
      'Raising it is a prepayment, and `null` removes it. Once it is answered, no instance accepts spend past it.',
    scopes: ['manage'],
    body: 'ordinary',
    answers: budgetSchema,
    problems: [NOT_FOUND, PRECONDITION_FAILED],
  })
  async changeAdvertiser(
    @Actor() actor: string,
    @AdvertiserId() id: string,
    @Body({ schema: advertiserCapChangesSchema }) changes: AdvertiserCapChanges,
    @Headers('If-Match') ifMatch: string | undefined,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<BudgetAnswer> {
    return this.answer(await this.budgets.changeAdvertiserCap(actor, id, changes, ifMatch), reply);
  }

  private answer({ budget, terms }: OwnedBudget, reply: FastifyReply): BudgetAnswer {
    reply.header('etag', etagOf(budget.capsVersion));
    return presentBudget(budget, terms, this.clock.now());
  }
}
