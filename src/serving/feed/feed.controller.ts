import { Controller, Get, Query, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { FORBIDDEN, NOT_FOUND } from '#core';
import { IdParam } from '#http';
import { withRequestDeadline } from '#runtime';
import { Operation, READERS, hasAnyScope } from '../../access/index.js';
import { type Campaign, CampaignId, presentCard } from '../../campaign/index.js';
import {
  type Explanation,
  type FeedQuery,
  explanationSchema,
  feedQuerySchema,
  feedSchema,
} from './feed-schemas.js';
import { FeedService } from './feed.service.js';

@ApiTags('Feed')
@Controller('v1/users/:userId/campaigns')
export class FeedController {
  /** A campaign is replaced whole when it changes, so its JSON is written once and reused for every user. */
  private readonly cards = new WeakMap<Campaign, string>();

  constructor(private readonly feed: FeedService) {}

  @Get()
  @Operation({
    summary: 'The campaigns that a user sees',
    description:
      'Every live campaign that reaches the user and has budget and stock, by priority descending and then id.',
    scopes: ['serve', ...READERS],
    hot: true,
    answers: feedSchema,
  })
  async read(
    @IdParam('userId') userId: string,
    @Query({ schema: feedQuerySchema }) { at }: FeedQuery,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    guardTimeTravel(at, reply);
    const { campaigns, degraded } = await this.feed.of(userId, at);
    const items = campaigns.map((campaign) => this.cardOf(campaign)).join(',');
    reply.type('application/json; charset=utf-8').send(`{"items":[${items}],"degraded":${degraded}}`);
  }

  @Get(':id/explanation')
  @Operation({
    summary: 'Why a user does or does not see a campaign',
    scopes: ['serve', ...READERS],
    answers: explanationSchema,
    problems: [NOT_FOUND],
  })
  async explain(
    @IdParam('userId') userId: string,
    @CampaignId() id: string,
    @Query({ schema: feedQuerySchema }) { at }: FeedQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Explanation> {
    guardTimeTravel(at, reply);
    const reasons = await withRequestDeadline(this.feed.explain(id, userId, at));
    return { visible: reasons.length === 0, reasons };
  }

  private cardOf(campaign: Campaign): string {
    let card = this.cards.get(campaign);
    if (card === undefined) this.cards.set(campaign, (card = JSON.stringify(presentCard(campaign))));
    return card;
  }
}

/** A `serve` key must not show what is still to be announced. */
function guardTimeTravel(at: number | undefined, { request: { caller } }: FastifyReply): void {
  if (at !== undefined && !(caller && hasAnyScope(caller, READERS)))
    throw FORBIDDEN.because('?at= needs the scope manage or read.');
}
