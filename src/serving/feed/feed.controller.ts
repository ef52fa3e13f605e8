import { Controller, Get, Query, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { DAMAGED_FILE } from '#catalog';
import { FORBIDDEN, NOT_FOUND } from '#core';
import { IdParam } from '#http';
import { withRequestDeadline } from '#runtime';
import { Operation, READERS, hasAnyScope } from '../../access/index.js';
import { CampaignId } from '../../campaign/index.js';
import { PastExplanationService } from '../past/past-explanation.service.js';
import { feedBody } from './feed-body.js';
import {
  type Explanation,
  type ExplanationQuery,
  type FeedQuery,
  explanationQuerySchema,
  explanationSchema,
  feedQuerySchema,
  feedSchema,
} from './feed-schemas.js';
import { FeedService } from './feed.service.js';

@ApiTags('Feed')
@Controller('v1/users/:userId/campaigns')
export class FeedController {
  constructor(
    private readonly feed: FeedService,
    private readonly past: PastExplanationService,
  ) {}

  @Get()
  @Operation({
    summary: 'The campaigns that a user sees',
    description:
      'Every live campaign that no rule keeps from the user, by priority descending and then id, or drawn with `limit`.',
    scopes: ['serve', ...READERS],
    hot: true,
    answers: feedSchema,
  })
  async read(
    @IdParam('userId') userId: string,
    @Query({ schema: feedQuerySchema }) query: FeedQuery,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    guardTimeTravel('at', query.at, reply);
    const { bytes, content } = feedBody(await this.feed.of(userId, query));
    reply.type('application/json; charset=utf-8').header('content-length', bytes).send(content);
  }

  @Get(':id/explanation')
  @Operation({
    summary: 'Why a user does or does not see a campaign',
    scopes: ['serve', ...READERS],
    answers: explanationSchema,
    problems: [NOT_FOUND, DAMAGED_FILE],
  })
  async explain(
    @IdParam('userId') userId: string,
    @CampaignId() id: string,
    @Query({ schema: explanationQuerySchema }) { asOf, ...occasion }: ExplanationQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Explanation> {
    guardTimeTravel('at', occasion.at, reply);
    guardTimeTravel('asOf', asOf, reply);
    if (asOf !== undefined) return this.past.explain(id, userId, asOf, occasion.placement);
    const reasons = await withRequestDeadline(this.feed.explain(id, userId, occasion));
    return { visible: reasons.length === 0, reasons };
  }
}

/** A `serve` key may not ask about other times, which would show campaigns that have yet to be announced. */
function guardTimeTravel(
  name: string,
  instant: number | undefined,
  { request: { caller } }: FastifyReply,
): void {
  if (instant !== undefined && !(caller && hasAnyScope(caller, READERS)))
    throw FORBIDDEN.because(`?${name}= needs the scope manage or read.`);
}
