import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { IsNull } from 'typeorm';
import { z } from 'zod';
import { Clock, NOT_FOUND, formatInstant, instantTextSchema } from '#core';
import { Sql } from '#sql';
import { recordChange } from '../../audit/index.js';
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
          'The lists that the user is taken off, their coupons, and the events that lose their ids. Null if it was not recorded.',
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

  /** A repeat while the erasure still waits gets the same one. */
  request(actor: string, userId: string, keepsOptOuts: boolean): Promise<ErasureAnswer> {
    return this.sql.transaction(async (db) => {
      const waiting = await db.findOneBy(ErasureRow, { userId, keepsOptOuts, passId: IsNull() });
      if (waiting !== null) return presentErasure(waiting);
      const row = {
        id: randomUUID(),
        userId,
        passId: null,
        keepsOptOuts,
        findings: NOTHING_FOUND,
        createdAt: this.clock.now(),
        finishedAt: null,
      };
      await db.insert(ErasureRow, row);
      await recordChange(db, {
        at: row.createdAt,
        actor,
        action: 'user.erase',
        after: { erasureId: row.id },
      });
      return presentErasure(row);
    });
  }

  async get(id: string): Promise<ErasureAnswer> {
    const row = await this.sql.run((db) => db.findOneBy(ErasureRow, { id }));
    if (row === null) throw NOT_FOUND.because('There is no such erasure.');
    return presentErasure(row);
  }
}

function presentErasure({ id, passId, findings, createdAt, finishedAt }: ErasureRow): ErasureAnswer {
  return {
    id,
    status: finishedAt !== null ? 'done' : passId === null ? 'queued' : 'running',
    removed: findings && { lists: findings.lists, claims: findings.claims, events: findings.events },
    kept: [...(findings?.kept ?? [])],
    createdAt: formatInstant(createdAt),
    finishedAt: finishedAt === null ? null : formatInstant(finishedAt),
  };
}
