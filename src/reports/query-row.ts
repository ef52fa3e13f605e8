import { Entity, type FindOptionsWhere, Index, IsNull } from 'typeorm';
import { DAY_MS } from '#core';
import type { Job } from '#jobs';
import { FlagColumn, IntegerColumn, TextColumn } from '#sql';
import type { Caller } from '../access/index.js';
import type { EngineName, PanelName, Span } from '../analytics/index.js';

export const REPORT_QUERIES = 'report-queries';

/** How long a query is kept, unless it is a favourite. */
export const KEPT_MS = 90 * DAY_MS;

/** What a user keeps of a deferred query. Its job, of the same id, has the endpoints and the status. */
@Entity('report_queries')
@Index('report_queries_by_user', ['principal', 'position'])
@Index('report_queries_by_favorite', ['principal', 'isFavorite', 'position'])
@Index('report_queries_by_key', ['principal', 'idempotencyKey'], { unique: true })
@Index('report_queries_by_age', ['isFavorite', 'createdAt'])
@Index('report_queries_by_sharing', ['isShared', 'createdAt', 'id'])
export class QueryRow {
  @TextColumn(36, { primary: true }) id!: string;
  /** Whose it is, which is also its job's lane. */
  @TextColumn(128) principal!: string;
  @TextColumn(128, { default: '' }) user!: string;
  /** Its panels are narrowed to this advertiser, and it is shared only within it. Null for the shop's own. */
  @TextColumn(128, { nullable: true }) advertiserId!: string | null;
  /** The job's position in its lane. */
  @IntegerColumn() position!: number;
  @TextColumn(200, { nullable: true }) name!: string | null;
  @FlagColumn() isFavorite!: boolean;
  /** When it last stopped being a favourite, which starts the time for which it is kept anew. */
  @IntegerColumn({ nullable: true }) unstarredAt!: number | null;
  @FlagColumn({ default: false }) isShared!: boolean;
  /** The moment of the data that it reads. Null until it starts, or if that was not recorded. */
  @IntegerColumn({ nullable: true }) asOf!: number | null;
  @TextColumn(255, { nullable: true }) idempotencyKey!: string | null;
  /** Tells a repeat of the request from another request under the same key. */
  @TextColumn(64) requestHash!: string;
  @IntegerColumn() createdAt!: number;
}

/** The queries that a caller's colleagues have shared: those of the same advertiser, or else of the shop. */
export function sharedWith({ advertiserId }: Caller): FindOptionsWhere<QueryRow> {
  return { isShared: true, advertiserId: advertiserId ?? IsNull() };
}

export interface Endpoint {
  readonly panel: PanelName;
  /** As they were sent. */
  readonly params: object;
  /** The period, as it was at submission. */
  readonly span: Span;
  /** The instant that the period was resolved at. Without it, the time when the panel runs. */
  readonly nowMs?: number | undefined;
}

export interface QueryInput {
  readonly endpoints: readonly Endpoint[];
  /** The setting that its filters were checked under. */
  readonly pageQueryKeys: readonly string[];
}

export interface StoredResult {
  readonly bytes: number;
  readonly engine: EngineName;
}

export interface QueryState {
  /** How many endpoints have their result stored. They finish in order. */
  readonly finished: number;
  /** By the endpoint's index. */
  readonly results?: Readonly<Record<number, StoredResult>>;
}

export type QueryJob = Job<QueryInput, QueryState>;

export interface DeferredQuery {
  readonly row: QueryRow;
  readonly job: QueryJob;
}
