export type { ActivityEvent } from './activity/activity-event.js';
export { type ActivityRead, ActivityReader } from './activity/activity-reader.js';
export {
  activityCondition,
  activityPosition,
  activitySince,
  activityTables,
} from './activity/activity-table.js';
export { ActivityWriter } from './activity/activity-writer.js';
export type { FileBatch, FileConsumer } from './consumers/file-consumer.js';
export { FileConsumers, leaseOn } from './consumers/file-consumers.js';
export { FileDispatcher } from './consumers/file-dispatcher.js';
export { damagedUnreadFiles, unreadFiles } from './consumers/unread-files.js';
export { EVENT_STORES, EventsModule } from './events.module.js';
export * from './fields/index.js';
export { type DayRange, catalogVersion, eventBounds, filesAt, liveFiles } from './files/catalog.js';
export { EventCatalog } from './files/event-catalog.js';
export { FILES_AT_ONCE, queryFiles } from './files/file-queries.js';
export { FileRewriter, type Rewrite, rewriteOf } from './files/file-rewriter.js';
export { type EventFile, EventFileRow, PinnedVersionRow, countEvents } from './files/file-rows.js';
export { EVENT_FOLDER, PARQUET_OPTIONS, dateOf, dayOf, scanParquet } from './files/layout.js';
export { VERSION_GONE, assertReadable, pinVersion } from './files/pinned-versions.js';
export { BatchIngestor } from './ingest/batch-ingestor.js';
export { ORDINALS_PER_MESSAGE, batchLine, loadBatch } from './ingest/batch-sql.js';
export { EventConsumer } from './ingest/event-consumer.js';
export * from './ingest/event-identity.js';
export { EventPublisher, MAX_LIST_BYTES, toBodies } from './intake/event-publisher.js';
export { parseDomain, parsePageAddress } from './intake/page-address.js';
export { checkEvent, sentEventSchema } from './intake/sent-event.js';
export { type ChargeList, MAX_CHARGES_PER_LIST, type StoredEvent } from './intake/stored-event.js';
export { markErased } from './privacy/anonymise.js';
export { FleetClock } from './watermark/fleet-clock.js';
export {
  type Heartbeat,
  JournalRow,
  type Sighting,
  declareJournalLost,
  fenceJournal,
} from './watermark/journal-rows.js';
export { SenderReporter } from './watermark/sender-reporter.js';
export { expectUntrackedMessages } from './watermark/sender-rows.js';
export {
  hasArrived,
  hasBeenRead,
  hasReadVersion,
  takeMark,
  versionAtMark,
  watchedJournals,
} from './watermark/watermark.js';
