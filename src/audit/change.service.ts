import { Injectable } from '@nestjs/common';
import { And, Like, Not } from 'typeorm';
import { type Page, toPage } from '#http';
import { Sql } from '#sql';
import { ChangeRow } from './change-row.js';
import { type ChangeAnswer, type ChangeListQuery, presentChange } from './change-schemas.js';

@Injectable()
export class ChangeService {
  constructor(private readonly sql: Sql) {}

  /** Newest first. Changes to keys and members are left out unless `withAccess`. */
  async list(
    {
      from = 0,
      to = Number.MAX_SAFE_INTEGER,
      limit,
      cursor,
      campaignId,
      segmentId,
      advertiserId,
      actor,
    }: ChangeListQuery,
    withAccess: boolean,
  ): Promise<Page<ChangeAnswer>> {
    const where = {
      ...(campaignId && { campaignId }),
      ...(segmentId && { segmentId }),
      ...(advertiserId && { advertiserId }),
      ...(actor && { actor }),
      ...(!withAccess && { action: And(Not(Like('key.%')), Not(Like('member.%'))) }),
    };
    const [lastAt, lastNumber] = cursor ?? [to, 0];
    const rows = await this.sql.run((db) =>
      db
        .createQueryBuilder(ChangeRow, 'c')
        .where(where)
        .andWhere(
          'c.at >= :from AND c.at < :to AND c.at <= :lastAt AND (c.at < :lastAt OR c.number < :lastNumber)',
          { from, to, lastAt, lastNumber },
        )
        .orderBy({ 'c.at': 'DESC', 'c.number': 'DESC' })
        .limit(limit + 1)
        .getMany(),
    );
    return toPage(rows, limit, ({ at, number }) => [at, number], presentChange);
  }
}
