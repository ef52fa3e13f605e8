import { hash, randomBytes, randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { type EntityManager, IsNull, MoreThan } from 'typeorm';
import { ALREADY_EXISTS, Clock, NOT_FOUND, formatInstant } from '#core';
import { type Page, toPage } from '#http';
import { Sql, nextValue } from '#sql';
import { recordChange } from '../audit/index.js';
import { KeyRow } from './key-row.js';
import type { IssuedKey, Key, KeyListQuery, NewKey } from './key-schemas.js';

/** The counter that every change to a key raises, which tells instances to read the keys again. */
export const KEYS_REVISION = 'keys';
const FIRST_ADMIN_KEY_ID = 'first-admin-key';

/** A fast hash is enough for 192 random bits, and the hot routes compute one for each request. */
export function hashKey(key: string): string {
  return hash('sha256', key);
}

@Injectable()
export class KeyStore {
  constructor(
    private readonly sql: Sql,
    private readonly clock: Clock,
  ) {}

  issue(actor: string, request: NewKey): Promise<IssuedKey> {
    return this.sql.transaction((db) => this.insert(db, actor, request.id ?? randomUUID(), request));
  }

  /** The key that a first start prints. Undefined if it has been issued before, even if it was then revoked. */
  issueFirstAdminKey(): Promise<IssuedKey | undefined> {
    return this.sql.transaction(async (db) =>
      (await db.existsBy(KeyRow, { id: FIRST_ADMIN_KEY_ID }))
        ? undefined
        : this.insert(db, 'first-start', FIRST_ADMIN_KEY_ID, { user: 'admin', scopes: ['admin'] }),
    );
  }

  async list({ limit, cursor: [createdAt, id] = [0, ''] }: KeyListQuery): Promise<Page<Key>> {
    const rows = await this.sql.run((db) =>
      db.find(KeyRow, {
        where: [
          { revokedAt: IsNull(), createdAt: MoreThan(createdAt) },
          { revokedAt: IsNull(), createdAt, id: MoreThan(id) },
        ],
        order: { createdAt: 'ASC', id: 'ASC' },
        take: limit + 1,
      }),
    );
    return toPage(rows, limit, (row) => [row.createdAt, row.id], present);
  }

  revoke(actor: string, id: string): Promise<void> {
    return this.sql.transaction(async (db) => {
      await nextValue(db, KEYS_REVISION);
      const { affected } = await db.update(
        KeyRow,
        { id, revokedAt: IsNull() },
        { revokedAt: this.clock.now() },
      );
      if (affected !== 1) throw NOT_FOUND.because('There is no such key.');
      const before = present(await db.findOneByOrFail(KeyRow, { id }));
      await recordChange(db, { at: this.clock.now(), actor, action: 'key.revoke', before });
    });
  }

  private async insert(
    db: EntityManager,
    actor: string,
    id: string,
    { user, scopes }: NewKey,
  ): Promise<IssuedKey> {
    const key = `ek_${randomBytes(24).toString('hex')}`;
    const row = {
      id,
      hash: hashKey(key),
      user,
      scopes: [...new Set(scopes)],
      createdAt: this.clock.now(),
      revokedAt: null,
    };
    await nextValue(db, KEYS_REVISION);
    if (await db.existsBy(KeyRow, { id })) throw ALREADY_EXISTS.because(`There is or was a key "${id}".`);
    await db.insert(KeyRow, row);
    await recordChange(db, { at: row.createdAt, actor, action: 'key.create', after: present(row) });
    return { ...present(row), key };
  }
}

function present({ id, user, scopes, createdAt }: KeyRow): Key {
  return { id, user, scopes, createdAt: formatInstant(createdAt) };
}
