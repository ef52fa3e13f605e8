export { ACTIVITY_CONDITION, activitySince } from './activity/activity-table.js';
export { ActivityWriter } from './activity/activity-writer.js';
export { EVENT_STORES, EventsModule } from './events.module.js';
export * from './fields/index.js';
export {
  CommitConflictError,
  type DayRange,
  catalogVersion,
  eventBounds,
  filesAt,
  ignoreCommitConflict,
  liveFiles,
} from './files/catalog.js';
export { queryFiles } from './files/file-queries.js';
export { FileRewriter, type Rewrite, rewriteOf } from './files/file-rewriter.js';
export { type EventFile, EventFileRow, PinnedVersionRow, countEvents } from './files/file-rows.js';
export {
  EVENT_FOLDER,
  PARQUET_OPTIONS,
  REPEATED_SPEND,
  dateOf,
  dayOf,
  eventsKey,
  scanParquet,
} from './files/layout.js';
export { VERSION_GONE, assertReadable, pinVersion } from './files/pinned-versions.js';
export {
  ACCEPTED_SPEND_CONDITION,
  filesWithUnreadSpends,
  hasUnreadSpendsBefore,
  markSpendsRead,
} from './files/unread-spends.js';
export { BatchIngestor } from './ingest/batch-ingestor.js';
export { ORDINALS_PER_MESSAGE, batchLine, loadBatch } from './ingest/batch-sql.js';
export { MIDNIGHT_WINDOW_MS, sameId } from './ingest/event-identity.js';
export { IngestBacklog } from './ingest/ingest-backlog.js';
export { EventPublisher } from './intake/event-publisher.js';
export { ONCE_LEFT_ENCODED, parseDomain, parsePageAddress, respelled } from './intake/page-address.js';
export { checkEvent, sentEventSchema } from './intake/sent-event.js';
export type { StoredEvent } from './intake/stored-event.js';
