import { Entity, Index } from 'typeorm';
import { IntegerColumn, TextColumn } from '#sql';

/** An immutable Parquet file of one UTC day's events. It is part of every catalog version with `addedIn <= version < retiredIn`. */
@Entity('event_files')
@Index('event_files_by_day', ['retiredIn', 'day'])
@Index('event_files_by_activity', ['activityFrom'])
@Index('event_files_by_spends', ['spendsFrom'])
export class EventFileRow {
  @TextColumn(36, { primary: true }) id!: string;
  /** Days since the epoch. */
  @IntegerColumn() day!: number;
  @IntegerColumn() events!: number;
  @IntegerColumn() firstAt!: number;
  @IntegerColumn() lastAt!: number;

  /** The catalog version in which the newest of its events entered. Compaction keeps it, since it adds no events. */
  @IntegerColumn() newestBatch!: number;
  @IntegerColumn() addedIn!: number;
  @IntegerColumn({ nullable: true }) retiredIn!: number | null;
  @IntegerColumn({ nullable: true }) retiredAt!: number | null;
  /** The first row that has not been copied to users' activity. Null when none is left. */
  @IntegerColumn({ nullable: true }) activityFrom!: number | null;
  @IntegerColumn() activityLeasedUntil!: number;
  /** When the first of its spends was accepted. Null if it has none, or the ledger has read them. Until then it is kept. */
  @IntegerColumn({ nullable: true }) spendsFrom!: number | null;
}

export type EventFile = Readonly<EventFileRow>;

export function countEvents(files: readonly Pick<EventFile, 'events'>[]): number {
  return files.reduce((sum, { events }) => sum + events, 0);
}

/** What maintenance a day is waiting for. */
@Entity('event_days')
export class EventDayRow {
  @IntegerColumn({ primary: true }) day!: number;
  /** The last catalog version that changed its files. */
  @IntegerColumn() changedIn!: number;
  /** The catalog version that its manifest shows. */
  @IntegerColumn() manifestIn!: number;
  /** When it last took a batch. Null once it has been compacted for good since. */
  @IntegerColumn({ nullable: true }) lastBatchAt!: number | null;
}

/** A catalog version that an unfinished job reads. Its files outlive their retirement. */
@Entity('pinned_versions')
export class PinnedVersionRow {
  @TextColumn(36, { primary: true }) jobId!: string;
  @IntegerColumn() version!: number;
}
