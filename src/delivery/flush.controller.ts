import { Controller, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Operation, waitAtMost, whileUserWaits } from '#platform';
import { Backlog } from '../analytics/index.js';
import { Flusher } from '../budget/index.js';
import { ClaimOutbox } from './claims/claim-outbox.js';
import { StockLevels } from './stock/stock-levels.js';

const STOCK_PATIENCE_MS = 3000;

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
    description:
      'Budgets are then current. Sold-out campaigns, panels and activity get a few seconds to catch up.',
    scopes: ['admin'],
  })
  async flush(): Promise<void> {
    await Promise.all([
      this.spend.flushNow(),
      whileUserWaits(this.claims.send()),
      waitAtMost(this.stock.sumLive(), STOCK_PATIENCE_MS),
    ]);
    await this.backlog.letClear();
  }
}
