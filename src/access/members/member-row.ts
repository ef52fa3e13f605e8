import { Entity } from 'typeorm';
import { IntegerColumn, JsonColumn, TextColumn } from '#sql';
import type { Scope } from '../scopes.js';

/** A person who may sign in to the console. */
@Entity('members')
export class MemberRow {
  @TextColumn(128, { primary: true }) email!: string;
  @JsonColumn() scopes!: Scope[];
  @TextColumn(128, { nullable: true }) advertiserId!: string | null;
  @IntegerColumn() createdAt!: number;
}

/** Only ASCII letters are folded. Others can fold into them, as the Kelvin sign does, and so pass for another address. */
export function foldEmail(email: string): string {
  return email.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
}
