export { createAdapter, createHttpApp } from './create-http-app.js';
export { type CsvCell, csvDownload } from './csv-download.js';
export { IfMatchHeader, PRECONDITION_FAILED, assertEtag, etagOf } from './etag.js';
export { HttpModule } from './http.module.js';
export {
  IDEMPOTENCY_KEY,
  IdempotencyHeader,
  KEY_REUSED,
  type Submitter,
  assertRepeat,
  hashRequest,
  submitterOf,
} from './idempotency.js';
export { type OperationSpec, declareOperation } from './operation.js';
export {
  type Page,
  type TimelineQuery,
  pageQuery,
  pageSchema,
  timelineQuery,
  timelineQuerySchema,
  toPage,
} from './paging.js';
export { type BodyStream, IdParam, StreamedBody } from './params.js';
export { OVERLOADED, PROBLEM_SCHEMA, UNAUTHORIZED, sendProblem } from './problems.js';
export { RequestTracker } from './request-tracker.js';
