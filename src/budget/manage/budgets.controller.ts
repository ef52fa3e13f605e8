import { Body, Controller, Get, Patch, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { NOT_FOUND } from '#core';
import { Operation, READERS } from '../../access/index.js';
import { ARCHIVED, CampaignId } from '../../campaign/index.js';
import {
  type BudgetAnswer,
  type CapChanges,
  type Settlement,
  budgetSchema,
  capChangesSchema,
  settlementSchema,
} from './budget-schemas.js';
import { BudgetService } from './budget.service.js';

@ApiTags('Budgets')
@Controller('v1/campaigns/:id/budget')
export class BudgetsController {
  constructor(private readonly budgets: BudgetService) {}

  @Get()
  @Operation({
    summary: 'Read the caps and the spend, at most two flush intervals behind',
    scopes: READERS,
    answers: budgetSchema,
    problems: [NOT_FOUND],
  })
  get(@CampaignId() id: string): Promise<BudgetAnswer> {
    return this.budgets.get(id);
  }

  @Patch()
  @Operation({
    summary: 'Change the caps sent',
    description:
      '`null` removes a cap. A lowered cap bites at once here, and within three flush intervals everywhere.',
    scopes: ['manage'],
    body: 'ordinary',
    answers: budgetSchema,
    problems: [NOT_FOUND, ARCHIVED],
  })
  change(
    @CampaignId() id: string,
    @Body({ schema: capChangesSchema }) changes: CapChanges,
  ): Promise<BudgetAnswer> {
    return this.budgets.changeCaps(id, changes);
  }

  @Post('settlements')
  @Operation({
    summary: 'Settle unconfirmed money',
    description: '`charge` counts it as spent, which is always safe. `release` is your word that it was not.',
    scopes: ['manage'],
    body: 'ordinary',
    answers: budgetSchema,
    problems: [NOT_FOUND],
  })
  settle(
    @CampaignId() id: string,
    @Body({ schema: settlementSchema }) settlement: Settlement,
  ): Promise<BudgetAnswer> {
    return this.budgets.settle(id, settlement);
  }
}
