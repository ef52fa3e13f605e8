import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Clock } from '#core';
import { unfinishedJobIds } from '#jobs';
import { pause } from '#runtime';
import { Sql } from '#sql';
import { ImportService } from '../../imports/index.js';
import { type CampaignCopy, type CampaignHook, CampaignHooks } from '../campaigns/campaign-hooks.js';
import { AudienceImporter } from './audience-importer.js';

/** Time for a list of some thousands. A larger one is still being written when its campaign's copy is answered. */
const WAIT_MS = 5000;
const CHECK_MS = 100;

/** Gives the copy of a campaign its source's list, as the copy's first import. */
@Injectable()
export class ListCopier implements CampaignHook, OnModuleInit {
  constructor(
    private readonly hooks: CampaignHooks,
    private readonly imports: ImportService,
    private readonly importer: AudienceImporter,
    private readonly sql: Sql,
    private readonly clock: Clock,
  ) {}

  onModuleInit(): void {
    this.hooks.register(this);
  }

  async fillCopy({ source, copy }: CampaignCopy): Promise<void> {
    if (source.audienceUsers === 0) return;
    const input = { campaignId: copy.id, copyOf: source.id, version: source.audienceVersion };
    const id = await this.imports.submitCopy(this.importer.kind, copy.id, input);
    const deadline = this.clock.monotonic() + WAIT_MS;
    do await pause(CHECK_MS);
    while (
      this.clock.monotonic() < deadline &&
      (await this.sql.run((db) => unfinishedJobIds(db, [id]))).length > 0
    );
  }
}
