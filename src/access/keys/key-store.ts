import { hash, randomBytes, randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { type EntityManager, type FindOptionsWhere, IsNull, MoreThan, Or } from 'typeorm';
import { ALREADY_EXISTS, Clock, NOT_FOUND, formatInstant, invalidField } from '#core';
import { type Page, toPage } from '#http';
import { Sql, nextValue } from '#sql';
import { recordChange } from '../../audit/index.js';
import { checkGrant } from '../grant.js';
import { KeyRow } from './key-row.js';
import { type IssuedKey, type Key, type KeyListQuery, type NewKey, presentCaller } from './key-schemas.js';

/** The counter that every change to a key raises, which tells instances to read the keys again. */
export const KEYS_REVISION = 'keys';
const FIRST_ADMIN_KEY_ID = 'first-admin-key';

/** A fast hash is enough for 192 random bits, and the hot routes compute one for each request. */
export function hashKey(key: string): string {
  return hash('sha256', key);
}

export function inForceAt(nowMs: number): FindOptionsWhere<KeyRow> {
  return { revokedAt: IsNull(), expiresAt: Or(IsNull(), MoreThan(nowMs)) };
}

type NewKeyRow = Omit<KeyRow, 'hash' | 'revokedAt'>;

/** Answers the key, of which only the hash is stored. The caller has raised `KEYS_REVISION`. */
export async function insertKey(db: EntityManager, row: NewKeyRow): Promise<string> {
  const key = `ek_${randomBytes(24).toString('hex')}`;
  await db.insert(KeyRow, { ...row, hash: hashKey(key), revokedAt: null });
  return key;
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
    const listed = { ...inForceAt(this.clock.now()), isSession: false };
    const rows = await this.sql.run((db) =>
      db.find(KeyRow, {
        where: [
          { ...listed, createdAt: MoreThan(createdAt) },
          { ...listed, createdAt, id: MoreThan(id) },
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

  private async insert(db: EntityManager, actor: string, id: string, request: NewKey): Promise<IssuedKey> {
    const { user, expiresAt = null } = request;
    const createdAt = this.clock.now();
    if (expiresAt !== null && expiresAt <= createdAt)
      throw invalidField('expiresAt', 'must be in the future');
    await nextValue(db, KEYS_REVISION);
    if (await db.existsBy(KeyRow, { id })) throw ALREADY_EXISTS.because(`There is or was a key "${id}".`);
    const row = { id, user, ...(await checkGrant(db, request)), isSession: false, expiresAt, createdAt };
    const key = await insertKey(db, row);
    await recordChange(db, { at: createdAt, actor, action: 'key.create', after: present(row) });
    return { ...present(row), key };
  }
}

function present(row: NewKeyRow): Key {
  return { id: row.id, ...presentCaller(row), createdAt: formatInstant(row.createdAt) };
}
