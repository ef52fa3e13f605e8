export * from './job-kind.js';
export * from './job-row.js';
export * from './job-runner.js';
export { Jobs, TOO_MANY_WAITING } from './jobs.js';
export * from './jobs.module.js';
