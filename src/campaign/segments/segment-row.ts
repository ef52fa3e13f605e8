import { Entity, Index } from 'typeorm';
import { IntegerColumn, JsonColumn, TextColumn } from '#sql';

/** A list that campaigns share. A deleted one keeps its row, which says what its id stood for at the time. */
@Entity('segments')
@Index('segments_by_id', ['id'])
@Index('segments_by_revision', ['revision'])
export class SegmentRow {
  /** `@` and a number that is never used again, so that a new segment under an old id meets none of the old rows. */
  @TextColumn(64, { primary: true }) listKey!: string;
  @TextColumn(64) id!: string;
  @TextColumn(200) name!: string;
  /** When it became an opt-out segment, when it stopped being one, and so on. Null if it never was one. */
  @JsonColumn({ nullable: true }) optOutSwitches!: readonly number[] | null;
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

/** The oldest are forgotten in pairs, which keeps the meaning of the others. */
const SWITCHES_KEPT = 200;

/** Whether its users are excluded from every campaign, now or at an earlier instant. */
export function isOptOut(
  { optOutSwitches, createdAt, deletedAt }: Segment,
  atMs: number = Infinity,
): boolean {
  const exists = createdAt <= atMs && (deletedAt === null || atMs < deletedAt);
  return exists && (optOutSwitches ?? []).filter((switchedAt) => switchedAt <= atMs).length % 2 === 1;
}

export function withOptOut(segment: Segment, optOut: boolean | undefined, nowMs: number): Segment {
  if (optOut === undefined || optOut === isOptOut(segment)) return segment;
  const switches = [...(segment.optOutSwitches ?? []), nowMs];
  return { ...segment, optOutSwitches: switches.length > SWITCHES_KEPT ? switches.slice(2) : switches };
}

export function segmentListKey(revision: number): string {
  return `@${revision}`;
}

/** The key of a campaign's own list is the campaign's id. */
export function isSegmentKey(listKey: string): boolean {
  return listKey.startsWith('@');
}
