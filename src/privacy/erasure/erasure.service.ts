import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { type EntityManager, IsNull } from 'typeorm';
import { z } from 'zod';
import { Clock, NOT_FOUND, formatInstant, instantTextSchema } from '#core';
import { KEY_REUSED, type Submitter } from '#http';
import { uuidFor } from '#runtime';
import { Sql, isDuplicateKey } from '#sql';
import { recordChange } from '../../audit/index.js';
import { TombstoneRow, hashSubject, tombstoneSalt } from '../gate/tombstones.js';
import { ErasureRow, NOTHING_FOUND } from './erasure-row.js';

export const erasureSchema = z
  .object({
    id: z.uuid(),
    status: z.enum(['queued', 'running', 'done']),
    removed: z
      .object({ lists: z.int().min(0), claims: z.int().min(0), events: z.int().min(0) })
      .nullable()
      .meta({
        description:
          'The lists that held the user in any version, their coupons, and the events that have lost their ids, also on arriving after the erasure. Null if it was not recorded.',
      }),
    kept: z
      .array(z.string())
      .meta({ description: 'The opt-out segments that the user stays in.', example: [] }),
    createdAt: instantTextSchema,
    finishedAt: instantTextSchema.nullable(),
  })
  .meta({ id: 'Erasure' });
export type ErasureAnswer = z.infer<typeof erasureSchema>;

@Injectable()
export class ErasureService {
  constructor(
    private readonly sql: Sql,
    private readonly clock: Clock,
  ) {}

  /** A repeat gets the same erasure: with an Idempotency-Key at any time, and without one while it still waits. */
  async request(submitter: Submitter, userId: string, keepsOptOuts: boolean): Promise<ErasureAnswer> {
    const request = (): Promise<ErasureRow> =>
      this.sql.transaction((db) => this.findOrInsert(db, submitter, userId, keepsOptOuts));
    return presentErasure(
      await request().catch((error: unknown) => {
        if (isDuplicateKey(error)) return request();
        throw error;
      }),
    );
  }

  async get(id: string): Promise<ErasureAnswer> {
    const row = await this.sql.run((db) => db.findOneBy(ErasureRow, { id }));
    if (row === null) throw NOT_FOUND.because('There is no such erasure.');
    return presentErasure(row);
  }

  private async findOrInsert(
    db: EntityManager,
    { user: actor, idempotencyKey }: Submitter,
    userId: string,
    keepsOptOuts: boolean,
  ): Promise<ErasureRow> {
    const hasKey = idempotencyKey !== undefined;
    const id = hasKey ? uuidFor(JSON.stringify(['erasure', actor, idempotencyKey])) : randomUUID();
    const first = await db.findOneBy(
      ErasureRow,
      hasKey ? { id } : { userId, keepsOptOuts, passId: IsNull() },
    );
    if (first !== null) {
      if (first.keepsOptOuts === keepsOptOuts && (await isOfUser(db, first, userId))) return first;
      throw KEY_REUSED.because('Send a new key with each new request.');
    }
    const at = this.clock.now();
    const row = {
      id,
      userId,
      sessionHash: null,
      countsToward: null,
      passId: null,
      keepsOptOuts,
      findings: NOTHING_FOUND,
      removedEvents: 0,
      createdAt: at,
      finishedAt: null,
    };
    await db.insert(ErasureRow, row);
    await recordChange(db, { at, actor, action: 'user.erase', after: { erasureId: id } });
    return row;
  }
}

/** A finished erasure keeps no hash of its request, which would name the user for good. Its pass's tombstones tell. */
async function isOfUser(db: EntityManager, row: ErasureRow, userId: string): Promise<boolean> {
  if (row.userId !== null) return row.userId === userId;
  const hash = hashSubject(await tombstoneSalt(db), 'user', userId);
  return db.existsBy(TombstoneRow, { hash, passId: row.passId ?? '' });
}

function presentErasure(row: ErasureRow): ErasureAnswer {
  const { id, passId, findings, removedEvents, createdAt, finishedAt } = row;
  return {
    id,
    status: finishedAt !== null ? 'done' : passId === null ? 'queued' : 'running',
    removed: findings && { lists: findings.lists, claims: findings.claims, events: removedEvents },
    kept: [...(findings?.kept ?? [])],
    createdAt: formatInstant(createdAt),
    finishedAt: finishedAt === null ? null : formatInstant(finishedAt),
  };
}
