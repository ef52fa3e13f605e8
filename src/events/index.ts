export { EVENT_STORES, EventsModule } from './events.module.js';
export {
  CommitConflictError,
  catalogVersion,
  eventBounds,
  filesAt,
  ignoreCommitConflict,
} from './files/catalog.js';
export { type EventFile, EventFileRow, countEvents } from './files/file-rows.js';
export {
  EVENT_COLUMNS,
  EVENT_FOLDER,
  NO_EVENTS,
  PARQUET_OPTIONS,
  REPEATED_SPEND,
  dateOf,
  dayOf,
  eventsKey,
  scanEvents,
  scanParquet,
} from './files/layout.js';
export { VERSION_GONE, assertReadable, pinVersion } from './files/pinned-versions.js';
export {
  ACCEPTED_SPEND_CONDITION,
  filesWithUnreadSpends,
  hasUnreadSpendsBefore,
  markSpendsRead,
} from './files/unread-spends.js';
export type { Field } from './history/history-columns.js';
export { MIDNIGHT_WINDOW_MS } from './ingest/event-identity.js';
export { IngestBacklog } from './ingest/ingest-backlog.js';
export { EventPublisher } from './intake/event-publisher.js';
export { ONCE_LEFT_ENCODED, parseDomain, parsePageAddress, respelled } from './intake/page-address.js';
export { categorySchema, checkEvent, deviceSchema, sentEventSchema } from './intake/sent-event.js';
export { EARLIEST_EVENT_MS, type EventDimensions, type StoredEvent } from './intake/stored-event.js';
