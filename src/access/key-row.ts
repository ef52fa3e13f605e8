import { Entity, Index } from 'typeorm';
import { IntegerColumn, JsonColumn, TextColumn } from '#sql';
import type { Scope } from './scopes.js';

@Entity('api_keys')
@Index('api_keys_by_age', ['createdAt', 'id'])
export class KeyRow {
  @TextColumn(36, { primary: true }) id!: string;
  @TextColumn(64) hash!: string;
  @TextColumn(128) user!: string;
  @JsonColumn() scopes!: Scope[];
  @IntegerColumn() createdAt!: number;
  @IntegerColumn({ nullable: true }) revokedAt!: number | null;
}
