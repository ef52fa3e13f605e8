import { Body, Controller, Get, Headers, Patch, Post, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { Clock, NOT_FOUND } from '#core';
import { IfMatchHeader, PRECONDITION_FAILED, etagOf } from '#http';
import { Actor, Operation, READERS } from '../../access/index.js';
import { ARCHIVED, CampaignId } from '../../campaign/index.js';
import {
  type BudgetAnswer,
  type CapChanges,
  type Settlement,
  budgetSchema,
  capChangesSchema,
  presentBudget,
  settlementSchema,
} from './budget-schemas.js';
import { BudgetService, type CampaignBudget } from './budget.service.js';

@ApiTags('Budgets')
@Controller('v1/campaigns/:id/budget')
export class BudgetsController {
  constructor(
    private readonly budgets: BudgetService,
    private readonly clock: Clock,
  ) {}

  @Get()
  @Operation({
    summary: 'Read the caps and the spend, at most two flush intervals behind',
    scopes: READERS,
    answers: budgetSchema,
    problems: [NOT_FOUND],
  })
  async get(
    @CampaignId() id: string,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<BudgetAnswer> {
    return this.answer(await this.budgets.get(id), reply);
  }

  @Patch()
  @IfMatchHeader
  @Operation({
    summary: 'Change the caps sent',
    description: '`null` removes a cap. Once it is answered, no instance accepts spend past the new caps.',
    scopes: ['manage'],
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

  @Post('settlements')
  @Operation({
    summary: 'Settle unconfirmed money',
    description:
      '`charge` counts it as spent, which is always safe. `release` is your word that it was not, beyond the charges in the ledger.',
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

  private answer({ budget, campaign }: CampaignBudget, reply: FastifyReply): BudgetAnswer {
    reply.header('etag', etagOf(budget.capsVersion));
    return presentBudget(budget, campaign, this.clock.now());
  }
}
