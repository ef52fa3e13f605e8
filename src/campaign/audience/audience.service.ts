import { Injectable } from '@nestjs/common';
import { NOT_FOUND, ProblemType } from '#core';
import type { BodyStream, Page } from '#http';
import { type ImportAnswer, ImportService, TABLE_TYPES, UploadStore } from '../../imports/index.js';
import { ARCHIVED, CampaignService, refuseArchived } from '../catalog/campaign.service.js';
import { AUDIENCE_IMPORTS, type AudienceImportInput } from './audience-import.js';
import { AudienceImporter } from './audience-importer.js';
import { VersionStore } from './version-store.js';

export const NOT_TARGETED = new ProblemType(
  409,
  'not_targeted',
  'The campaign reaches everyone, whatever its list',
);

export interface ImportOptions extends Omit<AudienceImportInput, 'upload' | 'campaignId'> {
  readonly sheet?: string | undefined;
  readonly allowUntargeted: boolean;
}

const LIST_FORMATS = { ...TABLE_TYPES, 'text/plain': 'lines', 'application/json': 'json' };

/** What campaign staff do with a list: upload it, follow its imports, and download it. */
@Injectable()
export class AudienceService {
  constructor(
    private readonly campaigns: CampaignService,
    private readonly imports: ImportService,
    private readonly importer: AudienceImporter,
    private readonly uploads: UploadStore,
    private readonly versions: VersionStore,
  ) {}

  async upload(
    actor: string,
    campaignId: string,
    { sheet, allowUntargeted, ...options }: ImportOptions,
    body: BodyStream,
  ): Promise<ImportAnswer> {
    const campaign = await this.campaigns.get(campaignId);
    refuseArchived(campaign);
    if (!campaign.targeted && !allowUntargeted) {
      throw NOT_TARGETED.because(
        `"${campaignId}" is not targeted, so it would still reach everyone. Set targeted to true, or add allowUntargeted=true to store the list for later.`,
      );
    }
    const upload = await this.uploads.receive(body, LIST_FORMATS, sheet);
    const input: AudienceImportInput = { ...options, campaignId, upload };
    return this.imports.submit(actor, this.importer.kind, campaignId, input);
  }

  async listImports(
    campaignId: string,
    limit: number,
    before: number | undefined,
  ): Promise<Page<ImportAnswer>> {
    const page = await this.imports.list(AUDIENCE_IMPORTS, campaignId, limit, before);
    // Read second, so that this instance's feed shows every import that the list calls done.
    await this.campaigns.get(campaignId);
    return page;
  }

  /** The ids on the list at a version, by default the newest, in batches. */
  async members(campaignId: string, version: number | undefined): Promise<AsyncIterable<string[]>> {
    const { audienceVersion } = await this.campaigns.get(campaignId);
    if (version !== undefined && version > audienceVersion)
      throw NOT_FOUND.because(`The list has no version ${version}. Its newest is ${audienceVersion}.`);
    const layers = await this.versions.layers(campaignId, version ?? audienceVersion);
    if (layers === undefined)
      throw ARCHIVED.because(`"${campaignId}" is archived, and its list is no longer kept.`);
    const batches = this.versions.members(layers);
    // Read before the answer starts, so that a failure can still be told as one.
    const first = await batches.next();
    return (async function* () {
      if (!first.done) yield first.value;
      yield* batches;
    })();
  }
}
