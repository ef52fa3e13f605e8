import { Controller, Get } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { DAMAGED_FILE } from '#catalog';
import { NOT_FOUND } from '#core';
import { IdParam } from '#http';
import { Operation, READERS } from '../../access/index.js';
import { CampaignId } from '../../campaign/index.js';
import { type ChargedSpendAnswer, SpendLookupService, chargedSpendSchema } from './spend-lookup.service.js';

@ApiTags('Ledger')
@Controller('v1/campaigns/:id/spends')
export class SpendsController {
  constructor(private readonly lookup: SpendLookupService) {}

  @Get(':spendId')
  @Operation({
    summary: 'Look up a spend of the last 35 days',
    description: 'Any instance has it within 10 s of the charge.',
    scopes: ['serve', ...READERS],
    answers: chargedSpendSchema,
    problems: [NOT_FOUND, DAMAGED_FILE],
  })
  find(
    @CampaignId() id: string,
    @IdParam('spendId', 'click-8431') spendId: string,
  ): Promise<ChargedSpendAnswer> {
    return this.lookup.find(id, spendId);
  }
}
