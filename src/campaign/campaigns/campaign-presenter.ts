import { Injectable } from '@nestjs/common';
import { Clock } from '#core';
import type { Campaign } from './campaign-row.js';
import { type CampaignAnswer, presentCampaign } from './campaign-schemas.js';

export type DeliveryJudge = (campaign: Campaign, nowMs: number) => string;

/** Makes a campaign's answer. Its `delivery` depends on budgets and stock, so the serving module supplies the judge. */
@Injectable()
export class CampaignPresenter {
  private deliveryOf!: DeliveryJudge;

  constructor(private readonly clock: Clock) {}

  judgeDeliveryWith(judge: DeliveryJudge): void {
    this.deliveryOf = judge;
  }

  present(campaign: Campaign, nowMs: number = this.clock.now()): CampaignAnswer {
    return { ...presentCampaign(campaign, nowMs), delivery: this.deliveryOf(campaign, nowMs) };
  }
}
