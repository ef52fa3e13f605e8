export { advertiserNames, ensureAdvertiser, requireAdvertiser } from './advertiser-queries.js';
export { AdvertiserId } from './advertiser-schemas.js';
export { AdvertiserService } from './advertiser.service.js';
export { ADVERTISER_STORES, AdvertisersModule } from './advertisers.module.js';
