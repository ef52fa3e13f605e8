import { Controller, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { waitAtMost, withRequestDeadline } from '#runtime';
import { Operation } from '../access/index.js';
import { Flusher } from '../budget/index.js';
import { ClaimOutbox, StockService } from '../coupons/index.js';
import { SenderReporter } from '../events/index.js';

const STOCK_WAIT_MS = 3000;

@ApiTags('Spend')
@Controller('v1/flush')
export class FlushController {
  constructor(
    private readonly spend: Flusher,
    private readonly claims: ClaimOutbox,
    private readonly stock: StockService,
    private readonly sender: SenderReporter,
  ) {}

  @Post()
  @Operation({
    summary: 'Report all that this instance has accepted, without waiting for the interval',
    description:
      'Budgets are then current. Sold-out campaigns, panels and activity get a few seconds to catch up.',
    scopes: ['admin'],
    idempotent: true,
  })
  async flush(): Promise<void> {
    await Promise.all([
      this.spend.flushNow(),
      withRequestDeadline(this.claims.send()),
      waitAtMost(this.stock.countLive(), STOCK_WAIT_MS),
    ]);
    await this.sender.waitForIngestion();
  }
}
