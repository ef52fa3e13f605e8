import { Injectable } from '@nestjs/common';
import { And, Equal, MoreThan } from 'typeorm';
import { Clock } from '#core';
import { type Page, assertEtag, toPage } from '#http';
import { Sql } from '#sql';
import type { OwnRows } from '../access/index.js';
import { recordChange } from '../audit/index.js';
import { createAdvertiser, lockAdvertisers, requireAdvertiser } from './advertiser-queries.js';
import { type Advertiser, AdvertiserRow } from './advertiser-row.js';
import {
  type AdvertiserAnswer,
  type AdvertiserChanges,
  type AdvertiserListQuery,
  type NewAdvertiser,
  presentAdvertiser,
} from './advertiser-schemas.js';

@Injectable()
export class AdvertiserService {
  constructor(
    private readonly sql: Sql,
    private readonly clock: Clock,
  ) {}

  create(actor: string, fields: NewAdvertiser): Promise<Advertiser> {
    return this.sql.transaction((db) => createAdvertiser(db, fields, { actor, at: this.clock.now() }));
  }

  get(id: string): Promise<Advertiser> {
    return this.sql.run((db) => requireAdvertiser(db, id));
  }

  async list({
    limit,
    cursor = '',
    advertiserId,
  }: AdvertiserListQuery & OwnRows): Promise<Page<AdvertiserAnswer>> {
    const id = advertiserId === undefined ? MoreThan(cursor) : And(MoreThan(cursor), Equal(advertiserId));
    const rows = await this.sql.run((db) =>
      db.find(AdvertiserRow, { where: { id }, order: { id: 'ASC' }, take: limit + 1 }),
    );
    return toPage(rows, limit, (row) => row.id, presentAdvertiser);
  }

  change(
    actor: string,
    id: string,
    changes: AdvertiserChanges,
    ifMatch: string | undefined,
  ): Promise<Advertiser> {
    return this.sql.transaction(async (db) => {
      await lockAdvertisers(db);
      const current = await requireAdvertiser(db, id);
      assertEtag(current.edition, ifMatch);
      const { name = current.name } = changes;
      if (name === current.name) return current;
      const changed = { ...current, name, edition: current.edition + 1 };
      await db.update(AdvertiserRow, { id }, changed);
      await recordChange(db, {
        at: this.clock.now(),
        actor,
        action: 'advertiser.change',
        advertiserId: id,
        before: { name: current.name },
        after: { name },
      });
      return changed;
    });
  }
}
