export { Memberships } from './audience/memberships.js';
export * from './campaign.module.js';
export type { Campaign } from './catalog/campaign-row.js';
export { type CampaignCard, campaignCardSchema, presentCard } from './catalog/campaign-schemas.js';
export { CampaignSnapshot } from './catalog/campaign-snapshot.js';
export { ARCHIVED, Campaigns, refuseArchived } from './catalog/campaigns.js';
export { scheduleReasons, stateAt } from './catalog/schedule.js';
