import { Module } from '@nestjs/common';
import { AwsModule } from '#aws';
import { CatalogModule } from '#catalog';
import { DuckDbModule } from '#duckdb';
import { JobsModule } from '#jobs';
import { RuntimeModule } from '#runtime';
import { ChangePollerModule } from '#sql';
import { type ModuleStores, StorageModule } from '#storage';
import { ImportsModule } from '../imports/index.js';
import { PrivacyModule } from '../privacy/index.js';
import {
  AUDIENCE_CHUNKS,
  AUDIENCE_CLEARINGS,
  AUDIENCE_IMPORTS,
  AUDIENCE_SWEEPS,
} from './audience/audience-import.js';
import { AudienceImporter } from './audience/audience-importer.js';
import {
  AudienceChunkRow,
  AudienceLockRow,
  AudienceVersionRow,
  DamagedListFileRow,
} from './audience/audience-rows.js';
import { AudienceSweeper } from './audience/audience-sweeper.js';
import { AudienceService } from './audience/audience.service.js';
import { AudiencesController } from './audience/audiences.controller.js';
import { ChunkWorker } from './audience/chunk-worker.js';
import { DamagedLists } from './audience/damaged-lists.js';
import { ImportPlanner } from './audience/import-planner.js';
import { ListClearer } from './audience/list-clearer.js';
import { ListCopier } from './audience/list-copier.js';
import { KeptOptOuts } from './audience/kept-opt-outs.js';
import { ReachCheck } from './audience/reach-check.js';
import { ListEraser } from './audience/list-eraser.js';
import { ListFiles } from './audience/list-files.js';
import { ListRebuilder } from './audience/list-rebuilder.js';
import { StoredMemberships } from './audience/stored-memberships.js';
import { MembershipReader } from './audience/membership-reader.js';
import { PartitionMonitor } from './audience/partition-monitor.js';
import { TARGETING_TABLE } from './audience/targeting.js';
import { TargetingWriter } from './audience/targeting-writer.js';
import { VersionStore } from './audience/version-store.js';
import { CampaignCreator, CampaignRequestRow } from './campaigns/campaign-creator.js';
import { CampaignEditionRow, CampaignEditions } from './campaigns/campaign-editions.js';
import { CampaignHooks } from './campaigns/campaign-hooks.js';
import { CampaignLister } from './campaigns/campaign-lister.js';
import { CampaignRow } from './campaigns/campaign-row.js';
import { CampaignSnapshot } from './campaigns/campaign-snapshot.js';
import { CampaignService } from './campaigns/campaign.service.js';
import { CampaignsController } from './campaigns/campaigns.controller.js';
import { PlacementsController } from './campaigns/placements.controller.js';
import { SegmentListsController } from './segments/segment-lists.controller.js';
import { SegmentRow } from './segments/segment-row.js';
import { SegmentSnapshot } from './segments/segment-snapshot.js';
import { SegmentService } from './segments/segment.service.js';
import { SegmentsController } from './segments/segments.controller.js';

export const CAMPAIGN_STORES: ModuleStores = {
  entities: [
    CampaignEditionRow,
    CampaignRow,
    CampaignRequestRow,
    AudienceVersionRow,
    AudienceChunkRow,
    AudienceLockRow,
    DamagedListFileRow,
    SegmentRow,
  ],
  dynamoTables: () => [TARGETING_TABLE],
  queues: [AUDIENCE_IMPORTS, AUDIENCE_CHUNKS, AUDIENCE_SWEEPS, AUDIENCE_CLEARINGS],
};

@Module({
  imports: [
    AwsModule,
    CatalogModule,
    ChangePollerModule,
    DuckDbModule,
    ImportsModule,
    JobsModule,
    PrivacyModule,
    RuntimeModule,
    StorageModule,
  ],
  controllers: [
    CampaignsController,
    PlacementsController,
    AudiencesController,
    SegmentsController,
    SegmentListsController,
  ],
  providers: [
    CampaignCreator,
    CampaignEditions,
    CampaignHooks,
    CampaignLister,
    CampaignService,
    CampaignSnapshot,
    AudienceService,
    AudienceImporter,
    AudienceSweeper,
    ChunkWorker,
    DamagedLists,
    ImportPlanner,
    ListClearer,
    ListCopier,
    KeptOptOuts,
    ReachCheck,
    ListEraser,
    ListFiles,
    ListRebuilder,
    StoredMemberships,
    MembershipReader,
    PartitionMonitor,
    SegmentService,
    SegmentSnapshot,
    TargetingWriter,
    VersionStore,
  ],
  exports: [
    ReachCheck,
    CampaignEditions,
    CampaignHooks,
    CampaignService,
    CampaignSnapshot,
    ListFiles,
    StoredMemberships,
    MembershipReader,
    SegmentSnapshot,
  ],
})
export class CampaignModule {}
