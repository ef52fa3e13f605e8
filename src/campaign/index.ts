export { MembershipReader } from './audience/membership-reader.js';
export { CAMPAIGN_STORES, CampaignModule } from './campaign.module.js';
export { type CampaignEdit, type CampaignHook, CampaignHooks } from './catalog/campaign-hooks.js';
export { CampaignId, campaignIdSchema } from './catalog/campaign-id.js';
export type { Campaign } from './catalog/campaign-row.js';
export { campaignCardSchema, presentCard } from './catalog/campaign-schemas.js';
export { CampaignSnapshot } from './catalog/campaign-snapshot.js';
export { ARCHIVED, CampaignService, refuseArchived } from './catalog/campaign.service.js';
export { stateAt, takesSpend } from './catalog/schedule.js';
