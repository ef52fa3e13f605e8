import { Body, Controller, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Clock, DAY_MS, invalidField } from '#core';
import { Operation } from '../../access/index.js';
import type { Spend } from '../journal/spend-journal.js';
import type { Outcome } from './outcomes.js';
import {
  type SpendBatch,
  type SpendResult,
  type SpendResults,
  presentOutcome,
  spendBatchSchema,
  spendResultSchema,
  spendResultsSchema,
  spendSchema,
} from './spend-schemas.js';
import { SpendService } from './spend.service.js';

@ApiTags('Spend')
@Controller('v1')
export class SpendController {
  constructor(
    private readonly spends: SpendService,
    private readonly clock: Clock,
  ) {}

  @Post('spend')
  @Operation({
    summary: "Charge a campaign's budget",
    description:
      '`accepted` is charged in full, and outlives the instance. After `retry`, a 503 or no answer, send the same id again.',
    scopes: ['serve'],
    body: 'ordinary',
    hot: true,
    answers: spendResultSchema,
    idempotent: true,
  })
  async spend(@Body({ schema: spendSchema }) spend: Spend): Promise<SpendResult> {
    const [outcome = 'retry'] = await this.charge([spend]);
    return presentOutcome(outcome);
  }

  @Post('spend/batch')
  @Operation({
    summary: 'Charge up to 1,000 spends, in order',
    scopes: ['serve'],
    body: 'batch',
    hot: true,
    answers: spendResultsSchema,
    idempotent: true,
  })
  async spendBatch(@Body({ schema: spendBatchSchema }) { items }: SpendBatch): Promise<SpendResults> {
    return { results: (await this.charge(items)).map(presentOutcome) };
  }

  private charge(spends: readonly Spend[]): Promise<Outcome[]> {
    const latest = this.clock.now() + DAY_MS;
    if (spends.some(({ at = 0 }) => at > latest)) throw invalidField('at', 'must be at most a day ahead');
    return this.spends.charge(spends);
  }
}
