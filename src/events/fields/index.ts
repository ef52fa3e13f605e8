export { DIMENSIONS_JSON, type EventDimensions, dimensionsOf } from './dimensions.js';
export { DETAIL_FIELDS, EVENT_COLUMNS, NO_EVENTS, scanEvents } from './event-columns.js';
export {
  ADDED_FIELDS,
  EARLIEST_EVENT_MS,
  EVENT_FIELDS,
  FIELD_LIST,
  type FieldNamesWith,
  SENT_TYPES,
  fieldsWithRole,
  schemasFor,
} from './event-fields.js';
export { SHOWN_COLUMNS, type ShownEvent, type ShownRow, showEvent, shownEventSchema } from './shown-event.js';
