import { Entity, Index } from 'typeorm';
import { CatalogRow } from '#catalog';
import { IntegerColumn, TextColumn } from '#sql';

/** An immutable Parquet file of one UTC day's events. It is part of every catalog version with `addedIn <= version < retiredIn`. */
@Entity('event_files')
@Index('event_files_by_day', ['retiredIn', 'day'])
@Index('event_files_by_retirement', ['retiredAt'])
@Index('event_files_by_damage', ['damagedAt'])
export class EventFileRow extends CatalogRow {
  /** Days since the epoch. */
  @IntegerColumn() day!: number;
  @IntegerColumn() events!: number;
  @IntegerColumn() firstAt!: number;
  @IntegerColumn() lastAt!: number;
  /** The catalog version in which the newest of its events entered. Compaction keeps it, since it adds no events. */
  @IntegerColumn() newestBatch!: number;
  @IntegerColumn() addedIn!: number;
  @IntegerColumn({ nullable: true }) retiredIn!: number | null;
}

export type EventFile = Readonly<EventFileRow>;

export function countEvents(files: readonly Pick<EventFile, 'events'>[]): number {
  return files.reduce((sum, { events }) => sum + events, 0);
}

/** A day that has taken batches since it was last merged into as few files as it can be. */
@Entity('event_days')
export class UncompactedDayRow {
  @IntegerColumn({ primary: true }) day!: number;
  /** The catalog version of its last batch. */
  @IntegerColumn() changedIn!: number;
  @IntegerColumn({ nullable: true }) lastBatchAt!: number;
}

/** A catalog version that an unfinished job reads. Its files outlive their retirement. */
@Entity('pinned_versions')
export class PinnedVersionRow {
  @TextColumn(36, { primary: true }) jobId!: string;
  @IntegerColumn() version!: number;
}
