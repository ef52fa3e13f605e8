import { Injectable } from '@nestjs/common';
import { CampaignSnapshot } from '../../campaign/index.js';
import { JournalGuard } from '../journal/journal-guard.js';
import type { Spend } from '../journal/spend-journal.js';
import type { Outcome } from './outcomes.js';
import { SpendProcessor } from './spend-processor.js';

/** The way into the spend processor, for spends and for priced events. */
@Injectable()
export class SpendService {
  constructor(
    private readonly processor: SpendProcessor,
    private readonly snapshot: CampaignSnapshot,
    private readonly guard: JournalGuard,
  ) {}

  /** A caller gives up on `unknown_campaign`, so it must not be said of one that another instance has just made. */
  charge(spends: readonly Spend[]): Promise<Outcome[]> {
    const areKnown = spends.every(({ campaignId }) => this.snapshot.get(campaignId) !== undefined);
    return areKnown && !this.guard.mayBeReplaced
      ? this.processor.spend(spends)
      : this.refreshAndCharge(spends);
  }

  private async refreshAndCharge(spends: readonly Spend[]): Promise<Outcome[]> {
    const [, isLoaded] = await Promise.all([
      this.guard.mayBeReplaced && this.guard.assertOwner(),
      this.snapshot.load(spends.map(({ campaignId }) => campaignId)),
    ]);
    const outcomes = await this.processor.spend(spends);
    return isLoaded
      ? outcomes
      : outcomes.map((outcome) => (outcome === 'unknown_campaign' ? 'retry' : outcome));
  }
}
