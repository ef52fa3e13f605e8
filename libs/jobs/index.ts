export { JobFailure, type JobKind, type RunningJob, type TransactionHook } from './job-kind.js';
export {
  type Job,
  amendJob,
  deleteJob,
  findJobs,
  finishedJobsOfKind,
  listLane,
  unfinishedJobIds,
  unfinishedJobsOfKind,
} from './job-queries.js';
export type { JobStatus } from './job-row.js';
export { JobRunner } from './job-runner.js';
export { JobService, TOO_MANY_WAITING } from './job.service.js';
export { JOB_STORES, JobsModule } from './jobs.module.js';
