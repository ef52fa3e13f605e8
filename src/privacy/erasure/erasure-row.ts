import { Entity, Index } from 'typeorm';
import { IntegerColumn, TextColumn } from '#sql';

export const ERASURES = 'erasures';

@Entity('erasures')
@Index('erasures_by_pass', ['passId'])
@Index('erasures_by_user', ['userHash'])
@Index('erasures_by_start', ['startedAt'])
export class ErasureRow {
  @TextColumn(36, { primary: true }) id!: string;
  /** Null once it is done. */
  @TextColumn(128, { nullable: true }) userId!: string | null;
  /** Recognises what was on its way when the user was erased. Null once nothing can be. */
  @TextColumn(32, { nullable: true }) userHash!: string | null;
  /** The job that carries it out. Null while it waits. */
  @TextColumn(36, { nullable: true }) passId!: string | null;
  @IntegerColumn() createdAt!: number;
  @IntegerColumn({ nullable: true }) startedAt!: number | null;
  @IntegerColumn({ nullable: true }) finishedAt!: number | null;
}
