export { DataFolder } from './data-folder.js';
export { type Lease, LeaseLostError, type LeaseOptions, Leases } from './leases.js';
export { Log, createLog } from './log.js';
export { Metrics } from './metrics.js';
export { uuidFor } from './named-uuid.js';
export { isOutage, isThrottling } from './outage.js';
export { packagePath, packageVersion } from './package-root.js';
export { NICENESS } from './priority.js';
export { RuntimeModule } from './runtime.module.js';
export { serviceUrl } from './service-url.js';
export {
  type Role,
  Settings,
  type SignInSettings,
  type StandInAddresses,
  StoreAddresses,
} from './settings.js';
export { stopRequested } from './signals.js';
export { StartupError, refuseNewerFormat } from './startup-error.js';
export { SystemClock } from './system-clock.js';
export { TaskRunner } from './task-runner.js';
export {
  awaitCalm,
  backoffMs,
  coalesce,
  forEachDespiteFailures,
  pause,
  refreshOnMiss,
  runInTurn,
  untilAborted,
  waitAtMost,
  withDeadline,
  withRequestDeadline,
} from './waiting.js';
