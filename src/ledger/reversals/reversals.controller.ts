import { Body, Controller, Get, Post, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { NOT_FOUND } from '#core';
import { IdParam, type Page, pageSchema } from '#http';
import { TOO_MANY_WAITING } from '#jobs';
import { Actor, Operation, READERS } from '../../access/index.js';
import { CampaignId } from '../../campaign/index.js';
import {
  type NewReversal,
  type ReversalAnswer,
  type ReversalListQuery,
  newReversalSchema,
  reversalListSchema,
  reversalSchema,
} from './reversal-schemas.js';
import { ID_CONFLICT, ReversalService } from './reversal.service.js';

@ApiTags('Ledger')
@Controller('v1/campaigns/:id/reversals')
export class ReversalsController {
  constructor(private readonly reversals: ReversalService) {}

  @Post()
  @Operation({
    summary: 'Give back up to 1,000 spends of the last 35 days',
    description:
      'It is booked on the day when it is made, and frees the total cap but no daily one. A reversed id is not charged again.',
    scopes: ['manage'],
    body: 'batch',
    statuses: [202],
    answers: reversalSchema,
    problems: [NOT_FOUND, ID_CONFLICT, TOO_MANY_WAITING],
    idempotent: true,
  })
  submit(
    @Actor() actor: string,
    @CampaignId() id: string,
    @Body({ schema: newReversalSchema }) reversal: NewReversal,
  ): Promise<ReversalAnswer> {
    return this.reversals.submit(actor, id, reversal);
  }

  @Get()
  @Operation({
    summary: "List a campaign's reversals, newest first",
    scopes: READERS,
    answers: pageSchema(reversalSchema),
    problems: [NOT_FOUND],
  })
  list(
    @CampaignId() id: string,
    @Query({ schema: reversalListSchema }) query: ReversalListQuery,
  ): Promise<Page<ReversalAnswer>> {
    return this.reversals.list(id, query);
  }

  @Get(':reversalId')
  @Operation({
    summary: 'Follow a reversal',
    scopes: READERS,
    answers: reversalSchema,
    problems: [NOT_FOUND],
  })
  get(
    @CampaignId() id: string,
    @IdParam('reversalId', 'refund-17') reversalId: string,
  ): Promise<ReversalAnswer> {
    return this.reversals.get(id, reversalId);
  }
}
