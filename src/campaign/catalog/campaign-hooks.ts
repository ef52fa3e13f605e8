import { Injectable } from '@nestjs/common';
import type { Campaign } from './campaign-row.js';
import type { CampaignChanges } from './campaign-schemas.js';

export interface CampaignEdit {
  /** The campaign as it stands: before the edit for `beforeEdit`, and after it for `afterEdit`. */
  readonly campaign: Campaign;
  readonly changes: CampaignChanges;
}

/** What another module does when a campaign is edited. */
export interface CampaignHook {
  /** Throws to refuse the edit. */
  beforeEdit?(edit: CampaignEdit): Promise<void>;
  /** Runs after the commit and before the answer, and must not reject. */
  afterEdit?(edit: CampaignEdit): Promise<void>;
}

/** Lets the modules that depend on campaigns take part in an edit, without this module knowing them. */
@Injectable()
export class CampaignHooks {
  private readonly hooks: CampaignHook[] = [];

  register(hook: CampaignHook): void {
    this.hooks.push(hook);
  }

  async run(stage: keyof CampaignHook, edit: CampaignEdit): Promise<void> {
    for (const hook of this.hooks) await hook[stage]?.(edit);
  }
}
