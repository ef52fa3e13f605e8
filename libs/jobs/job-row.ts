import { Column, Entity, Index } from 'typeorm';
import { FlagColumn, IntegerColumn, JsonColumn, TextColumn } from '#sql';

export type JobStatus = 'waiting' | 'queued' | 'running' | 'done' | 'failed' | 'cancelled';

export const UNDER_WAY: readonly JobStatus[] = ['queued', 'running'];
export const UNFINISHED: readonly JobStatus[] = ['waiting', ...UNDER_WAY];

/** The truth about a job. A queue message only notifies a worker to read the row. */
@Entity('jobs')
@Index('jobs_by_lane', ['kind', 'lane', 'position'], { unique: true })
@Index('jobs_by_status', ['kind', 'lane', 'status', 'position'])
@Index('jobs_by_end', ['kind', 'finishedAt'])
@Index('jobs_by_due', ['dueAt'])
export class JobRow<Input extends object = object, State extends object = object> {
  @TextColumn(36, { primary: true }) id!: string;
  @TextColumn(32) kind!: string;
  /** Jobs of one lane start in order, and only so many at once. */
  @TextColumn(128) lane!: string;
  @IntegerColumn() position!: number;
  @TextColumn(16) status!: JobStatus;
  @JsonColumn() input!: Input;
  /** The last checkpoint, from which a successor resumes. */
  @JsonColumn() state!: State;
  /** Of `input` and `state`: the newest format among the instances that have submitted or acquired the job. */
  @IntegerColumn({ default: 1 }) formatVersion!: number;
  @Column('double') progress!: number;
  @TextColumn(1000, { nullable: true }) error!: string | null;
  /** How many times a worker has begun it. */
  @IntegerColumn() runs!: number;
  /** Runs begun since the last checkpoint. */
  @IntegerColumn() attempts!: number;
  /** Past the point where failing would leave half of the work done. */
  @FlagColumn() mustFinish!: boolean;
  /** When the sweeper sends the message again. Null unless the job is under way. */
  @IntegerColumn({ nullable: true }) dueAt!: number | null;
  /** Whether a message has been sent for it since a worker last began it. */
  @FlagColumn({ default: false }) isSent!: boolean;
  @IntegerColumn() createdAt!: number;
  @IntegerColumn({ nullable: true }) finishedAt!: number | null;
}

/** Locked by each submission and ending in its lane, so that they go one at a time. */
@Entity('job_lanes')
export class JobLaneRow {
  @TextColumn(32, { primary: true }) kind!: string;
  @TextColumn(128, { primary: true }) lane!: string;
  @IntegerColumn() lastPosition!: number;
}
