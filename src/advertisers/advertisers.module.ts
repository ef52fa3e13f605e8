import { Module } from '@nestjs/common';
import type { ModuleStores } from '#storage';
import { AdvertiserRow } from './advertiser-row.js';
import { AdvertiserService } from './advertiser.service.js';
import { AdvertisersController } from './advertisers.controller.js';

export const ADVERTISER_STORES: ModuleStores = { entities: [AdvertiserRow] };

@Module({
  controllers: [AdvertisersController],
  providers: [AdvertiserService],
  exports: [AdvertiserService],
})
export class AdvertisersModule {}
