import { Entity, Index } from 'typeorm';
import { FlagColumn, IntegerColumn, JsonColumn, TextColumn } from '#sql';
import type { Scope } from '../scopes.js';

/** An API key, or a member's session, which is a key that its holder never sees. */
@Entity('api_keys')
@Index('api_keys_by_age', ['createdAt', 'id'])
export class KeyRow {
  @TextColumn(36, { primary: true }) id!: string;
  @TextColumn(64) hash!: string;
  @TextColumn(128) user!: string;
  @JsonColumn() scopes!: Scope[];
  @TextColumn(128, { nullable: true }) advertiserId!: string | null;
  /** Its `user` is then a member's address. */
  @FlagColumn({ default: false }) isSession!: boolean;
  @IntegerColumn({ nullable: true }) expiresAt!: number | null;
  @IntegerColumn() createdAt!: number;
  @IntegerColumn({ nullable: true }) revokedAt!: number | null;
}
