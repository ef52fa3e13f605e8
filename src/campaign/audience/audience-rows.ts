import { Column, Entity } from 'typeorm';
import { FlagColumn, IntegerColumn, TextColumn } from '#sql';

/** A committed version of a list. Its files are named after its import. */
@Entity('audience_versions')
export class AudienceVersionRow {
  @TextColumn(64, { primary: true, name: 'campaignId' }) listKey!: string;
  @IntegerColumn({ primary: true }) version!: number;
  @TextColumn(36) importId!: string;
  @TextColumn(16, { default: '' }) filePrefix!: string;
  @IntegerColumn() changesBytes!: number;
  /** If it has a merged file: the version that this file builds on, which is 0 if it holds the whole list. */
  @IntegerColumn({ nullable: true, name: 'snapshotBase' }) mergedBase!: number | null;
  @IntegerColumn({ nullable: true, name: 'snapshotBytes' }) mergedBytes!: number | null;
  @IntegerColumn() committedAt!: number;
  /** Whether a job has been submitted to delete the rows that this version made obsolete. */
  @FlagColumn() swept!: boolean;
  /** Whether it stands in for all versions up to its own, whose files were given up. Only its merged file names their rows. */
  @FlagColumn({ default: false }) isRebuilt!: boolean;
}

/** A list's file that a reader has found to be missing, or not to match its checksums. */
@Entity('damaged_list_files')
export class DamagedListFileRow {
  @TextColumn(191, { primary: true, name: 'storageKey' }) key!: string;
  @IntegerColumn() bytes!: number;
  @TextColumn(64) listKey!: string;
  @IntegerColumn() damagedAt!: number;
}

/** One slice of a running import's changes, which any worker may write to DynamoDB. */
@Entity('audience_chunks')
export class AudienceChunkRow {
  @TextColumn(36, { primary: true }) importId!: string;
  @IntegerColumn({ primary: true }) number!: number;
  /** How many of its changes are written. A successor goes on from there. */
  @IntegerColumn() written!: number;
  @Column('double') writeUnits!: number;
  @FlagColumn() done!: boolean;
  /** When a worker last reported its progress; 0 if none has. */
  @IntegerColumn() touchedAt!: number;
}

/**
 * Makes a list's imports, clearings and erasures take turns. It is no lease, and never runs out: a job that was killed
 * half way must keep the list until a worker has finished it.
 */
@Entity('audience_locks')
export class AudienceLockRow {
  @TextColumn(64, { primary: true }) listKey!: string;
  /** The last job to take it, which holds it until it ends. */
  @TextColumn(36, { nullable: true }) jobId!: string | null;
  /** An erasure holds it, or is next. */
  @FlagColumn() erasing!: boolean;
}
