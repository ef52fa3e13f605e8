import { randomUUID } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import pLimit from 'p-limit';
import { LessThan } from 'typeorm';
import { NOT_FOUND, ProblemType } from '#core';
import { type Page, toPage } from '#http';
import { JobService, findJobs } from '#jobs';
import { Sql, insertIfAbsent, isDuplicateKey } from '#sql';
import { recordChange } from '../../audit/index.js';
import { CampaignSnapshot } from '../../campaign/index.js';
import { ReversalItemRow, ReversalRow, itemsOf } from './reversal-rows.js';
import {
  type NewReversal,
  type ReversalAnswer,
  type ReversalListQuery,
  presentReversal,
} from './reversal-schemas.js';
import { ReversalWorker } from './reversal-worker.js';

export const ID_CONFLICT = new ProblemType(409, 'id_conflict', 'The id was used for other spends');

@Injectable()
export class ReversalService {
  constructor(
    private readonly worker: ReversalWorker,
    private readonly jobs: JobService,
    private readonly snapshot: CampaignSnapshot,
    private readonly sql: Sql,
  ) {}

  async submit(
    actor: string,
    campaignId: string,
    { id, spendIds, reason = null }: NewReversal,
  ): Promise<ReversalAnswer> {
    await this.snapshot.require(campaignId);
    const jobId = randomUUID();
    try {
      await this.jobs.submit(
        this.worker,
        { id: jobId, lane: campaignId, input: {}, state: {} },
        async (db, { position, createdAt }) => {
          await db.insert(ReversalRow, {
            jobId,
            campaignId,
            id,
            position,
            reason,
            micros: 0n,
            createdAt,
            bookedAt: null,
          });
          await insertIfAbsent(
            db,
            ReversalItemRow,
            spendIds.map((spendId, index) => ({ jobId, position: index, spendId, outcome: null })),
          );
          // Without the reason, which is free text and may name a customer.
          await recordChange(db, {
            at: createdAt,
            actor,
            action: 'reversal.create',
            campaignId,
            after: { id, spends: spendIds.length },
          });
        },
      );
    } catch (error) {
      if (!isDuplicateKey(error)) throw error;
      const first = await this.sql.run(async (db) =>
        itemsOf(db, (await db.findOneByOrFail(ReversalRow, { campaignId, id })).jobId),
      );
      if (new Set(first.map(({ spendId }) => spendId)).symmetricDifference(new Set(spendIds)).size > 0)
        throw ID_CONFLICT.because('Send each new reversal under a new id.');
    }
    return this.get(campaignId, id);
  }

  async get(campaignId: string, id: string): Promise<ReversalAnswer> {
    await this.snapshot.require(campaignId);
    const row = await this.sql.run((db) => db.findOneBy(ReversalRow, { campaignId, id }));
    if (row === null) throw NOT_FOUND.because('The campaign has no such reversal.');
    return this.present(row);
  }

  async list(
    campaignId: string,
    { limit, cursor = Number.MAX_SAFE_INTEGER }: ReversalListQuery,
  ): Promise<Page<ReversalAnswer>> {
    await this.snapshot.require(campaignId);
    const rows = await this.sql.run((db) =>
      db.find(ReversalRow, {
        where: { campaignId, position: LessThan(cursor) },
        order: { position: 'DESC' },
        take: limit + 1,
      }),
    );
    const page = toPage(
      rows,
      limit,
      ({ position }) => position,
      (row) => row,
    );
    return { ...page, items: await pLimit(1).map(page.items, (row) => this.present(row)) };
  }

  private async present(row: ReversalRow): Promise<ReversalAnswer> {
    // A turn of the event loop for each, since a page can have half a million results.
    await setImmediate();
    return this.sql.run(async (db) =>
      presentReversal(row, (await findJobs(db, [row.jobId]))[0], await itemsOf(db, row.jobId)),
    );
  }
}
