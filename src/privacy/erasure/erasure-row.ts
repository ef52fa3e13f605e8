import { Entity, Index } from 'typeorm';
import { FlagColumn, IntegerColumn, JsonColumn, TextColumn } from '#sql';
import type { Findings } from '../personal-data.js';

export const ERASURES = 'erasures';

/** One request to erase a user, or a session that a late event has shown to be an erased user's. */
@Entity('erasures')
@Index('erasures_by_pass', ['passId'])
export class ErasureRow {
  @TextColumn(36, { primary: true }) id!: string;
  /** Null once it is done. */
  @TextColumn(128, { nullable: true }) userId!: string | null;
  /** In place of a user, the hash of a session. Such a row is deleted once it is done. */
  @TextColumn(32, { nullable: true }) sessionHash!: string | null;
  /** For a session, the erasures of its users, whose counts its events raise. */
  @JsonColumn({ nullable: true }) countsToward!: string[] | null;
  /** The job that carries it out. Null while it waits. */
  @TextColumn(36, { nullable: true }) passId!: string | null;
  @FlagColumn({ default: true }) keepsOptOuts!: boolean;
  /** Null if the erasure is from before they were recorded. */
  @JsonColumn({ nullable: true }) findings!: Findings | null;
  /** Apart from the findings, since ingestion adds to it too. */
  @IntegerColumn({ default: 0 }) removedEvents!: number;
  @IntegerColumn() createdAt!: number;
  @IntegerColumn({ nullable: true }) finishedAt!: number | null;
}

export const NOTHING_FOUND: Findings = { lists: 0, claims: 0, kept: [] };

export function withFindings(known: Findings, found: Partial<Findings>): Findings {
  const highest = (name: 'lists' | 'claims'): number => Math.max(known[name], found[name] ?? 0);
  return {
    lists: highest('lists'),
    claims: highest('claims'),
    kept: found.kept ?? known.kept,
  };
}
