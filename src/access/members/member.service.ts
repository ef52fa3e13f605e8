import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { type EntityManager, LessThan, MoreThan } from 'typeorm';
import { ALREADY_EXISTS, Clock, HOUR_MS, NOT_FOUND } from '#core';
import { type Page, toPage } from '#http';
import { Sql, nextValue } from '#sql';
import { recordChange } from '../../audit/index.js';
import { checkGrant } from '../grant.js';
import { KeyRow } from '../keys/key-row.js';
import { KeySnapshot } from '../keys/key-snapshot.js';
import { KEYS_REVISION, hashKey, insertKey } from '../keys/key-store.js';
import { MemberRow, foldEmail } from './member-row.js';
import { type Member, type MemberListQuery, type NewMember, presentMember } from './member-schemas.js';

export const SESSION_MS = 12 * HOUR_MS;

/** Members, and their sessions. */
@Injectable()
export class MemberService {
  constructor(
    private readonly keys: KeySnapshot,
    private readonly sql: Sql,
    private readonly clock: Clock,
  ) {}

  add(actor: string, request: NewMember): Promise<Member> {
    const { email } = request;
    return this.write(async (db) => {
      if (await db.existsBy(MemberRow, { email }))
        throw ALREADY_EXISTS.because(
          `${email} is a member. To change what a member may do, remove them first.`,
        );
      const row = { email, ...(await checkGrant(db, request)), createdAt: this.clock.now() };
      await db.insert(MemberRow, row);
      await recordChange(db, {
        at: row.createdAt,
        actor,
        action: 'member.create',
        after: presentMember(row),
      });
      return presentMember(row);
    });
  }

  async list({ advertiserId, limit, cursor = '' }: MemberListQuery): Promise<Page<Member>> {
    const where = { email: MoreThan(cursor), ...(advertiserId !== undefined && { advertiserId }) };
    const rows = await this.sql.run((db) =>
      db.find(MemberRow, { where, order: { email: 'ASC' }, take: limit + 1 }),
    );
    return toPage(rows, limit, ({ email }) => email, presentMember);
  }

  /** It also ends the member's sessions. */
  remove(actor: string, address: string): Promise<void> {
    const email = foldEmail(address);
    return this.write(async (db) => {
      const row = await db.findOneBy(MemberRow, { email });
      if (row === null) throw NOT_FOUND.because('There is no such member.');
      await db.delete(MemberRow, { email });
      await db.delete(KeyRow, { isSession: true, user: email });
      await recordChange(db, {
        at: this.clock.now(),
        actor,
        action: 'member.delete',
        before: presentMember(row),
      });
    });
  }

  /** Answers the session's key, or undefined if the address is no member's. */
  startSession(address: string): Promise<string | undefined> {
    return this.write(async (db) => {
      const member = await db.findOneBy(MemberRow, { email: foldEmail(address) });
      if (member === null) return undefined;
      const { email: user, scopes, advertiserId } = member;
      const now = this.clock.now();
      await db.delete(KeyRow, { isSession: true, expiresAt: LessThan(now) });
      const lifetime = { createdAt: now, expiresAt: now + SESSION_MS };
      return insertKey(db, { id: randomUUID(), user, scopes, advertiserId, isSession: true, ...lifetime });
    });
  }

  async endSession(key: string): Promise<void> {
    await this.write((db) => db.delete(KeyRow, { isSession: true, hash: hashKey(key) }));
  }

  /** The keys' counter makes these go one at a time, so no session starts for a member who is being removed. */
  private async write<Result>(work: (db: EntityManager) => Promise<Result>): Promise<Result> {
    const result = await this.sql.transaction(async (db) => {
      await nextValue(db, KEYS_REVISION);
      return work(db);
    });
    await this.keys.refresh();
    return result;
  }
}
