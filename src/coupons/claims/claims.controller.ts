import { Body, Controller, Delete, Get, Post, Query, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { NOT_FOUND } from '#core';
import { IdParam, type Page, type TimelineQuery, pageSchema, timelineQuerySchema } from '#http';
import { withRequestDeadline } from '#runtime';
import { Operation, READERS } from '../../access/index.js';
import { CampaignId } from '../../campaign/index.js';
import type { Claimed } from '../stock/stock-allocator.js';
import { ClaimListService } from './claim-list.service.js';
import {
  type ClaimAnswer,
  type NewClaim,
  type Redemption,
  type RedemptionQuery,
  type Stock,
  type UserClaim,
  claimSchema,
  newClaimSchema,
  redemptionQuerySchema,
  redemptionSchema,
  stockSchema,
  userClaimSchema,
} from './claim-schemas.js';
import {
  ALREADY_REDEEMED,
  ClaimService,
  NOT_ELIGIBLE,
  REDEMPTION_REVERSED,
  SOLD_OUT,
  TOO_MANY_REDEMPTIONS,
} from './claim.service.js';

@ApiTags('Claims')
@Controller('v1')
export class ClaimsController {
  constructor(
    private readonly claims: ClaimService,
    private readonly lists: ClaimListService,
  ) {}

  @Post('campaigns/:id/claims')
  @Operation({
    summary: 'Claim a coupon',
    description:
      'A repeat gets 200 and the same claim. After a 503 the outcome is unknown: repeat the request.',
    scopes: ['serve'],
    body: 'ordinary',
    hot: true,
    statuses: [201, 200],
    answers: claimSchema,
    problems: [NOT_FOUND, SOLD_OUT, NOT_ELIGIBLE],
    idempotent: true,
  })
  async claim(
    @CampaignId() id: string,
    @Body({ schema: newClaimSchema }) { userId }: NewClaim,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<ClaimAnswer> {
    return this.answer(await withRequestDeadline(this.claims.claim(id, userId)), reply);
  }

  @Post('campaigns/:id/claims/:userId/redemption')
  @Operation({
    summary: 'Use a claimed coupon, while the campaign is live',
    description: 'The same `id` again gets 200.',
    scopes: ['serve'],
    body: 'ordinary',
    statuses: [201, 200],
    answers: claimSchema,
    problems: [NOT_FOUND, ALREADY_REDEEMED, REDEMPTION_REVERSED, TOO_MANY_REDEMPTIONS, NOT_ELIGIBLE],
    idempotent: true,
  })
  async redeem(
    @CampaignId() id: string,
    @IdParam('userId') userId: string,
    @Body({ schema: redemptionSchema }) redemption: Redemption,
    @Query({ schema: redemptionQuerySchema }) { dryRun }: RedemptionQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<ClaimAnswer> {
    return this.answer(
      await withRequestDeadline(this.claims.redeem(id, userId, redemption.id, dryRun)),
      reply,
    );
  }

  @Delete('campaigns/:id/claims/:userId/redemption/:redemptionId')
  @Operation({
    summary: 'Give a redeemed coupon back, as when an order is cancelled',
    description: 'It is safe to repeat. The coupon can then be redeemed under another id.',
    scopes: ['serve'],
    problems: [NOT_FOUND],
  })
  giveBack(
    @CampaignId() id: string,
    @IdParam('userId') userId: string,
    @IdParam('redemptionId', 'order-1042') redemptionId: string,
  ): Promise<void> {
    return withRequestDeadline(this.claims.giveBack(id, userId, redemptionId));
  }

  @Get('campaigns/:id/claims')
  @Operation({
    summary: "List a campaign's claims, newest first",
    scopes: READERS,
    answers: pageSchema(claimSchema),
    problems: [NOT_FOUND],
  })
  ofCampaign(
    @CampaignId() id: string,
    @Query({ schema: timelineQuerySchema }) query: TimelineQuery,
  ): Promise<Page<ClaimAnswer>> {
    return this.lists.ofCampaign(id, query);
  }

  @Get('campaigns/:id/stock')
  @Operation({
    summary: 'Count the stock',
    scopes: READERS,
    forAdvertisers: 'own-campaign',
    answers: stockSchema,
    problems: [NOT_FOUND],
  })
  stock(@CampaignId() id: string): Promise<Stock> {
    return this.claims.stock(id);
  }

  @Get('users/:userId/claims')
  @Operation({
    summary: "List a user's claims, newest first",
    scopes: ['serve', ...READERS],
    answers: pageSchema(userClaimSchema),
  })
  ofUser(
    @IdParam('userId') userId: string,
    @Query({ schema: timelineQuerySchema }) query: TimelineQuery,
  ): Promise<Page<UserClaim>> {
    return this.lists.ofUser(userId, query);
  }

  private answer({ claim, isNew }: Claimed, reply: FastifyReply): Promise<ClaimAnswer> {
    reply.status(isNew ? 201 : 200);
    return this.lists.present(claim);
  }
}
