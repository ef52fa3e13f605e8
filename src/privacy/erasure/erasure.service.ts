import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { IsNull } from 'typeorm';
import { z } from 'zod';
import { Clock, NOT_FOUND, formatInstant, instantTextSchema } from '#core';
import { Sql } from '#sql';
import { recordChange } from '../../audit/index.js';
import { ErasureRow } from './erasure-row.js';

export const erasureSchema = z
  .object({
    id: z.uuid(),
    status: z.enum(['queued', 'running', 'done']),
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
  request(actor: string, userId: string): Promise<ErasureAnswer> {
    return this.sql.transaction(async (db) => {
      const waiting = await db.findOneBy(ErasureRow, { userId, passId: IsNull() });
      if (waiting !== null) return presentErasure(waiting);
      const row = {
        id: randomUUID(),
        userId,
        passId: null,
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

function presentErasure({ id, passId, createdAt, finishedAt }: ErasureRow): ErasureAnswer {
  return {
    id,
    status: finishedAt !== null ? 'done' : passId === null ? 'queued' : 'running',
    createdAt: formatInstant(createdAt),
    finishedAt: finishedAt === null ? null : formatInstant(finishedAt),
  };
}
