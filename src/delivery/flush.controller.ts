import { Controller, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Operation, whileUserWaits } from '#platform';
import { Backlog } from '../analytics/index.js';
import { Flusher } from '../budget/index.js';
import { ClaimOutbox } from './claims/claim-outbox.js';
import { StockLevels } from './stock/stock-levels.js';

/** Here, since only this module sees spend, claims and analytics together. */
@ApiTags('Spend')
@Controller('v1/flush')
export class FlushController {
  constructor(
    private readonly spend: Flusher,
    private readonly claims: ClaimOutbox,
    private readonly stock: StockLevels,
    private readonly backlog: Backlog,
  ) {}

  @Post()
  @Operation({
    summary: 'Report all that this instance has accepted, without waiting for the interval',
    description: 'Budgets and stock are then current. Panels and activity get up to 3 s to catch up.',
    scopes: ['admin'],
  })
  async flush(): Promise<void> {
    await Promise.all([
      this.spend.flushNow(),
      whileUserWaits(Promise.all([this.claims.send(), this.stock.sumLive()])),
    ]);
    await this.backlog.letClear();
  }
}
