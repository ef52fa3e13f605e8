import { Module } from '@nestjs/common';
import { DuckDbModule } from '#duckdb';
import { ImportsModule } from '#imports';
import { JobsModule } from '#jobs';
import type { ModuleStores } from '#platform';
import { AUDIENCE_CHUNKS, AUDIENCE_IMPORTS, AUDIENCE_SWEEPS } from './audience/audience-import.js';
import { AudienceImporter } from './audience/audience-importer.js';
import { AudienceChunkRow, AudienceVersionRow } from './audience/audience-rows.js';
import { AudienceSweeper } from './audience/audience-sweeper.js';
import { AudiencesController } from './audience/audiences.controller.js';
import { Audiences } from './audience/audiences.js';
import { ChunkWorker } from './audience/chunk-worker.js';
import { ImportPlanner } from './audience/import-planner.js';
import { Memberships } from './audience/memberships.js';
import { PartitionWatch } from './audience/partition-watch.js';
import { TARGETING_TABLE } from './audience/targeting.js';
import { CampaignRow } from './catalog/campaign-row.js';
import { CampaignSnapshot } from './catalog/campaign-snapshot.js';
import { CampaignsController } from './catalog/campaigns.controller.js';
import { Campaigns } from './catalog/campaigns.js';

export const CAMPAIGN_STORES: ModuleStores = {
  entities: [CampaignRow, AudienceVersionRow, AudienceChunkRow],
  dynamoTables: () => [TARGETING_TABLE],
  queues: [AUDIENCE_IMPORTS, AUDIENCE_CHUNKS, AUDIENCE_SWEEPS],
};

@Module({
  imports: [DuckDbModule, ImportsModule, JobsModule],
  controllers: [CampaignsController, AudiencesController],
  providers: [
    Campaigns,
    CampaignSnapshot,
    Audiences,
    AudienceImporter,
    AudienceSweeper,
    ChunkWorker,
    ImportPlanner,
    Memberships,
    PartitionWatch,
  ],
  exports: [Campaigns, CampaignSnapshot, Memberships],
})
export class CampaignModule {}
