import { Entity, Index } from 'typeorm';
import { IntegerColumn, TextColumn } from '#sql';

export const ERASURES = 'erasures';

/** One request to erase a user. */
@Entity('erasures')
@Index('erasures_by_pass', ['passId'])
export class ErasureRow {
  @TextColumn(36, { primary: true }) id!: string;
  /** Null once it is done. */
  @TextColumn(128, { nullable: true }) userId!: string | null;
  /** The job that carries it out. Null while it waits. */
  @TextColumn(36, { nullable: true }) passId!: string | null;
  @IntegerColumn() createdAt!: number;
  @IntegerColumn({ nullable: true }) finishedAt!: number | null;
}
