import { hash, randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Entity } from 'typeorm';
import { ALREADY_EXISTS, Clock, type Problem } from '#core';
import { type Submitter, assertRepeat, hashRequest } from '#http';
import { Settings } from '#runtime';
import { Sql, TextColumn, isDuplicateKey } from '#sql';
import type { Caller } from '../../access/index.js';
import { ensureAdvertiser } from '../../advertisers/index.js';
import { recordChange } from '../../audit/index.js';
import { CampaignHooks } from './campaign-hooks.js';
import type { Campaign } from './campaign-row.js';
import { type CampaignChanges, type NewCampaign, type NewCopy, presentCampaign } from './campaign-schemas.js';
import { CampaignSnapshot } from './campaign-snapshot.js';
import { CampaignService, reviseCampaign } from './campaign.service.js';
import { applyChanges, blankCampaign, copiedFields } from './edits.js';
import { presetBy, presetOfCopy, refuseStaffFields, refuseStaffSource } from './self-service.js';

/** Which campaign a request with an Idempotency-Key made. */
@Entity('campaign_requests')
export class CampaignRequestRow {
  @TextColumn(128, { primary: true }) principal!: string;
  @TextColumn(255, { primary: true }) idempotencyKey!: string;
  @TextColumn(64) requestHash!: string;
  @TextColumn(64) campaignId!: string;
}

/** Makes campaigns, from fields or as copies, once for each Idempotency-Key. */
@Injectable()
export class CampaignCreator {
  constructor(
    private readonly campaigns: CampaignService,
    private readonly snapshot: CampaignSnapshot,
    private readonly hooks: CampaignHooks,
    private readonly sql: Sql,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  create(submitter: Submitter<Caller>, request: NewCampaign): Promise<Campaign> {
    const { id, ...fields } = request;
    refuseStaffFields(submitter, fields);
    return this.insertOnce(submitter, request, () => this.draft(id, presetBy(submitter), fields));
  }

  async copy(submitter: Submitter<Caller>, sourceId: string, request: NewCopy): Promise<Campaign> {
    const { id, name } = request;
    const copy = await this.insertOnce(submitter, [sourceId, request], async () => {
      const source = await this.campaigns.get(sourceId);
      refuseStaffSource(submitter, source);
      const { beginAt, endAt } = source;
      const preset = { beginAt, endAt, copyingFrom: sourceId, ...presetOfCopy(submitter, source) };
      return this.draft(id, preset, { ...copiedFields(source), name });
    });
    return this.campaigns.finishCopy(copy);
  }

  private async draft(
    chosenId: string | undefined,
    preset: Partial<Campaign>,
    changes: CampaignChanges,
  ): Promise<Campaign> {
    const now = this.clock.now();
    const blank = { ...blankCampaign(chosenId ?? randomUUID(), this.settings.timeZone, now), ...preset };
    const campaign = applyChanges(blank, changes, now);
    await this.hooks.run('beforeEdit', { campaign: blank, changes });
    // An advertiser's panels count the events that name its campaigns, so it must not take over an id that has some.
    if (campaign.isMadeByAdvertiser && chosenId !== undefined && (await this.hooks.knowsId(chosenId)))
      throw idTaken(chosenId);
    return campaign;
  }

  private async insertOnce(
    { user, principal, idempotencyKey }: Submitter<Caller>,
    request: unknown,
    draft: () => Promise<Campaign>,
  ): Promise<Campaign> {
    if (idempotencyKey === undefined) return this.insert(user, await draft());
    const requestHash = hashRequest(request);
    const findFirst = (): Promise<CampaignRequestRow | null> =>
      this.sql.run((db) => db.findOneBy(CampaignRequestRow, { principal, idempotencyKey }));
    // A repeat is looked for first, since its draft may no longer be valid: its end may have passed.
    let first = await findFirst();
    if (first === null) {
      const campaign = await draft();
      try {
        return await this.insert(user, campaign, {
          principal,
          idempotencyKey,
          requestHash,
          campaignId: campaign.id,
        });
      } catch (error) {
        if (!isDuplicateKey(error)) throw error;
        first = await findFirst();
      }
    }
    assertRepeat(first, requestHash);
    return this.campaigns.get(first.campaignId);
  }

  private async insert(actor: string, campaign: Campaign, request?: CampaignRequestRow): Promise<Campaign> {
    const stored = await this.sql.transaction(async (db) => {
      if (request !== undefined) await db.insert(CampaignRequestRow, request);
      const inserted = await reviseCampaign(db, campaign.id, (current) => {
        if (current === undefined) return campaign;
        // The repeat of a copy that an outage has left unfinished.
        if (current.copyingFrom !== null && current.copyingFrom === campaign.copyingFrom) return current;
        throw idTaken(campaign.id);
      });
      const { id: campaignId, advertiserId, createdAt: at, copyingFrom } = inserted;
      if (advertiserId !== null) await ensureAdvertiser(db, advertiserId, { actor, at });
      const after = {
        ...presentCampaign(inserted, at),
        ...(copyingFrom !== null && { copyOf: copyingFrom }),
      };
      // The record's fixed id keeps the repeat of a copy from being logged twice.
      await recordChange(db, {
        id: hash('md5', campaignId),
        at,
        actor,
        campaignId,
        advertiserId,
        action: 'campaign.create',
        after,
      });
      return inserted;
    });
    await this.snapshot.put(stored);
    return stored;
  }
}

function idTaken(id: string): Problem {
  return ALREADY_EXISTS.because(`There is or was a campaign "${id}". Ids are never reused.`);
}
