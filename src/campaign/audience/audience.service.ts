import { Injectable } from '@nestjs/common';
import { NOT_FOUND, ProblemType } from '#core';
import type { BodyStream, Page } from '#http';
import {
  type ImportAnswer,
  type ImportListQuery,
  ImportService,
  TABLE_TYPES,
  UploadStore,
} from '../../imports/index.js';
import type { Campaign } from '../campaigns/campaign-row.js';
import { ARCHIVED, refuseArchived } from '../campaigns/campaign.service.js';
import { AUDIENCE_IMPORTS, type AudienceImportInput } from './audience-import.js';
import { AudienceImporter } from './audience-importer.js';
import type { ListUploadOptions } from './list-schemas.js';
import { type StoredList, listOfCampaign } from './stored-list.js';
import { VersionStore } from './version-store.js';

export const NOT_TARGETED = new ProblemType(
  409,
  'not_targeted',
  'The campaign reaches everyone, whatever its list',
);

/** A campaign's own list, if the campaign can take one. */
export function listToUpload(campaign: Campaign, allowUntargeted: boolean): StoredList {
  refuseArchived(campaign);
  if (campaign.targeted || allowUntargeted) return listOfCampaign(campaign);
  throw NOT_TARGETED.because(
    `"${campaign.id}" is not targeted, so it would still reach everyone. Set targeted to true, or add allowUntargeted=true to store the list for later.`,
  );
}

const LIST_FORMATS = { ...TABLE_TYPES, 'text/plain': 'lines', 'application/json': 'json' };

/** What campaign staff do with a list: upload it, follow its imports, and download it. */
@Injectable()
export class AudienceService {
  constructor(
    private readonly imports: ImportService,
    private readonly importer: AudienceImporter,
    private readonly uploads: UploadStore,
    private readonly versions: VersionStore,
  ) {}

  async upload(
    actor: string,
    { key, target }: StoredList,
    { sheet, hiddenRows, ...options }: ListUploadOptions,
    body: BodyStream,
  ): Promise<ImportAnswer> {
    const upload = await this.uploads.receive(body, LIST_FORMATS, { sheet, hiddenRows });
    const input: AudienceImportInput = { ...options, ...target, upload };
    return this.imports.submit(actor, this.importer.kind, key, input);
  }

  async listImports({ key }: StoredList, query: ImportListQuery): Promise<Page<ImportAnswer>> {
    const page = await this.imports.list(AUDIENCE_IMPORTS, key, query);
    // After the page was read, so that this instance's feed shows every import that the page calls done.
    await this.importer.catchUp();
    return page;
  }

  /** The ids on the list at a version, by default the newest, in batches. */
  async members(list: StoredList, version: number = list.version): Promise<AsyncIterable<string[]>> {
    if (version > list.version)
      throw NOT_FOUND.because(`The list has no version ${version}. Its newest is ${list.version}.`);
    const layers = await this.versions.layers(list.key, version);
    if (layers === undefined)
      throw list.whyClosed === undefined
        ? NOT_FOUND.because(`Version ${version} of the list was given up with a damaged file.`)
        : ARCHIVED.because(`${list.whyClosed}, and its list is no longer kept.`);
    const batches = this.versions.members(layers);
    // Read before the answer starts, so that a failure can still be told as one.
    const first = await batches.next();
    return (async function* () {
      if (!first.done) yield first.value;
      yield* batches;
    })();
  }
}
