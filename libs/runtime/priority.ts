import { readdirSync } from 'node:fs';
import { getPriority, setPriority } from 'node:os';

// Child processes and threads load this file alone, so it must import nothing else of the service.

/**
 * Requests get the processor first, then ingestion, and then queries and bulk work. With ingestion at 5, the request
 * thread waited about 40% longer for a core at 10,000 spends a second.
 */
export const NICENESS = { ingestion: 10, analytics: 15 } as const;

/** Only Linux gives each thread a priority of its own. */
const IS_BY_THREAD = process.platform === 'linux';
const CALLER = 0;

/** For a child process. It includes the threads that Node has started already, on which V8 compiles and collects. */
export function lowerProcessPriority(niceness: number): void {
  for (const id of IS_BY_THREAD ? readdirSync('/proc/self/task').map(Number) : [CALLER]) lower(id, niceness);
}

/** For a thread of the service. It does nothing where that would lower the whole service's priority. */
export function lowerThreadPriority(niceness: number): void {
  if (IS_BY_THREAD) lower(CALLER, niceness);
}

/** It never raises a priority, which only root may. */
function lower(id: number, niceness: number): void {
  setPriority(id, Math.max(getPriority(id), niceness));
}
