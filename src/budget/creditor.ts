import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { TaskRunner } from '#runtime';
import { RepeatedCharges } from '../events/index.js';
import { applyCredits } from './lease/budget.js';
import { DynamoBudgetStore } from './lease/dynamo-budget-store.js';

/** Gives back the spends that were accepted on two instances, once analytics has found them. */
@Injectable()
export class Creditor implements OnApplicationBootstrap {
  constructor(
    private readonly repeats: RepeatedCharges,
    private readonly store: DynamoBudgetStore,
    private readonly tasks: TaskRunner,
  ) {}

  onApplicationBootstrap(): void {
    this.tasks.onWorkers({ name: 'credit-repeats', intervalMs: 1000, oncePerFleet: true }, (signal) =>
      this.creditAll(signal),
    );
  }

  private async creditAll(signal: AbortSignal): Promise<void> {
    for (
      let oldest = await this.repeats.oldest();
      oldest.length > 0 && !signal.aborted;
      oldest = await this.repeats.oldest()
    ) {
      for (const [campaignId, credits] of Map.groupBy(oldest, (credit) => credit.campaignId)) {
        await this.store.update(campaignId, (budget) => applyCredits(budget, credits));
        await this.repeats.forget(credits);
      }
    }
  }
}
