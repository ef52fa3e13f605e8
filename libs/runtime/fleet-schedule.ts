/** Shares periodic work among instances. */
export abstract class FleetSchedule {
  /** True for one caller in each interval. */
  abstract acquireRun(task: string, nowMs: number, intervalMs: number): Promise<boolean>;
}
