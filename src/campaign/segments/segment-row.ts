import { Entity, Index } from 'typeorm';
import { IntegerColumn, TextColumn } from '#sql';

/** A list that campaigns share. A deleted one keeps its row, which says what its id stood for at the time. */
@Entity('segments')
@Index('segments_by_id', ['id'])
@Index('segments_by_revision', ['revision'])
export class SegmentRow {
  /** `@` and a number that is never used again, so that a new segment under an old id meets none of the old rows. */
  @TextColumn(64, { primary: true }) listKey!: string;
  @TextColumn(64) id!: string;
  @TextColumn(200) name!: string;
  /** The newest committed version of its list; 0 before the first. */
  @IntegerColumn() audienceVersion!: number;
  @IntegerColumn() audienceUsers!: number;
  /** Raised by each edit, and not by an import: the ETag. */
  @IntegerColumn() edition!: number;
  /** From the campaigns' counter, so that a deletion and an edit that names the segment go one after the other. */
  @IntegerColumn() revision!: number;
  @IntegerColumn() createdAt!: number;
  @IntegerColumn({ nullable: true }) deletedAt!: number | null;
}

export type Segment = Readonly<SegmentRow>;

export function segmentListKey(revision: number): string {
  return `@${revision}`;
}

/** The key of a campaign's own list is the campaign's id. */
export function isSegmentKey(listKey: string): boolean {
  return listKey.startsWith('@');
}
