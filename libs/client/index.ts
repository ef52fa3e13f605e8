export { createClient } from './client.js';
export { ApiError, JobError, type Problem } from './errors.js';
export type { operations, paths } from './generated/api.js';
export type { Client, ClientOptions, Schemas, Upload } from './types.js';
