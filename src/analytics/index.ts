export * from './analytics.module.js';
export { EventPublisher } from './events/event-publisher.js';
export { SPEND_ID_MEMORY_MS, type StoredEvent } from './events/stored-event.js';
export { Backlog } from './ingest/backlog.js';
export { RepeatedCharges } from './ingest/repeated-charges.js';
export { Analytics } from './panels/analytics.js';
export { PANEL_NAMES, type PanelName, parsePanelParams, toPanelQuery } from './panels/panel-query.js';
export { toTable } from './panels/panel-results.js';
export type { Span } from './panels/period.js';
