import { Injectable } from '@nestjs/common';
import { waitAtMost } from '#runtime';
import type { Campaign } from './campaign-row.js';
import { type CampaignAnswer, type CampaignChanges, presentCampaign } from './campaign-schemas.js';
import type { Usage } from './listing-schemas.js';

const PREPARING_MS = 1000;

export interface CampaignEdit {
  /** The campaign as it stands: before the edit for `beforeEdit`, and after it for `afterEdit`. */
  readonly campaign: Campaign;
  readonly changes: CampaignChanges;
}

export interface CampaignCopy {
  readonly source: Campaign;
  readonly copy: Campaign;
}

/** What another module does when a campaign is made, edited, copied or shown. */
export interface CampaignHook {
  /** Whether the module holds anything under this id, which may be that of a campaign from another system. */
  knowsId?(id: string): Promise<boolean>;
  /** Throws to refuse the edit. A new campaign is an edit of a blank one, which is not stored yet. */
  beforeEdit?(edit: CampaignEdit): Promise<void>;
  /** Throws to refuse another advertiser. The edit is stored only if the campaign still has this revision. */
  beforeReassignment?(campaign: Campaign): Promise<void>;
  /** Runs after the commit and before the answer, and must not reject. */
  afterEdit?(edit: CampaignEdit): Promise<void>;
  /** Gives a stored copy what the module holds for its source. It runs again until all hooks have succeeded. */
  fillCopy?(copy: CampaignCopy): Promise<void>;
  /** The fields of a campaign's usage that the module knows. */
  usageOf?(campaign: Campaign): Promise<Partial<Usage>>;
  /** Reads what `whyNotServing` needs. The answer does not wait long for it. */
  beforeShow?(campaign: Campaign): Promise<void>;
  /** The first reason that keeps the campaign from every user, if the module knows one. */
  whyNotServing?(campaign: Campaign, nowMs: number): string | undefined;
}

/** Lets the modules that depend on campaigns take part in an edit, without this module knowing them. */
@Injectable()
export class CampaignHooks {
  private readonly hooks: CampaignHook[] = [];

  register(hook: CampaignHook): void {
    this.hooks.push(hook);
  }

  async run(stage: 'beforeEdit' | 'afterEdit', edit: CampaignEdit): Promise<void> {
    for (const hook of this.hooks) await hook[stage]?.(edit);
  }

  async knowsId(id: string): Promise<boolean> {
    for (const hook of this.hooks) if (await hook.knowsId?.(id)) return true;
    return false;
  }

  async beforeReassignment(campaign: Campaign): Promise<void> {
    for (const hook of this.hooks) await hook.beforeReassignment?.(campaign);
  }

  async fillCopy(copy: CampaignCopy): Promise<void> {
    for (const hook of this.hooks) await hook.fillCopy?.(copy);
  }

  async usageOf(campaign: Campaign): Promise<Usage> {
    const parts = await Promise.all(this.hooks.map(async (hook) => hook.usageOf?.(campaign)));
    return Object.assign({}, ...parts) as Usage;
  }

  async beforeShow(campaigns: readonly Campaign[]): Promise<void> {
    const reads = campaigns.flatMap((campaign) =>
      this.hooks.flatMap((hook) => hook.beforeShow?.(campaign) ?? []),
    );
    await waitAtMost(Promise.allSettled(reads), PREPARING_MS);
  }

  /** A campaign's answer. Its `delivery` depends on budgets and stock, which other modules know. */
  present(campaign: Campaign, nowMs: number): CampaignAnswer {
    const [delivery = 'serving'] = this.hooks.flatMap((hook) => hook.whyNotServing?.(campaign, nowMs) ?? []);
    return { ...presentCampaign(campaign, nowMs), delivery };
  }
}
