import { Entity, Index } from 'typeorm';
import type { Job } from '#jobs';
import { FlagColumn, IntegerColumn, TextColumn } from '#sql';
import type { PanelName, Span } from '../analytics/index.js';

export const REPORT_QUERIES = 'report-queries';

/** What a user keeps of a deferred query. Its job, of the same id, has the endpoints and the status. */
@Entity('report_queries')
@Index('report_queries_by_user', ['user', 'position'])
@Index('report_queries_by_favorite', ['user', 'isFavorite', 'position'])
@Index('report_queries_by_key', ['user', 'idempotencyKey'], { unique: true })
@Index('report_queries_by_age', ['isFavorite', 'createdAt'])
export class QueryRow {
  @TextColumn(36, { primary: true }) id!: string;
  @TextColumn(128) user!: string;
  /** The job's position in the user's lane. */
  @IntegerColumn() position!: number;
  @TextColumn(200, { nullable: true }) name!: string | null;
  @FlagColumn() isFavorite!: boolean;
  @TextColumn(255, { nullable: true }) idempotencyKey!: string | null;
  /** Tells a repeat of the request from another request under the same key. */
  @TextColumn(64) requestHash!: string;
  @IntegerColumn() createdAt!: number;
}

export interface Endpoint {
  readonly panel: PanelName;
  /** As they were sent. */
  readonly params: object;
  /** The period, as it was at submission. */
  readonly span: Span;
}

export interface QueryInput {
  readonly endpoints: readonly Endpoint[];
  /** The setting that its filters were checked under. Queries of release 0.1.0 have none. */
  readonly pageQueryKeys?: readonly string[];
}

export interface QueryState {
  /** How many endpoints have their result stored. They finish in order. */
  readonly finished: number;
}

export type QueryJob = Job<QueryInput, QueryState>;

export interface DeferredQuery {
  readonly row: QueryRow;
  readonly job: QueryJob;
}
