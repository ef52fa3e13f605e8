import { getPriority, setPriority } from 'node:os';

// Child processes and threads load this file alone, so it must import nothing else of the service.

/**
 * Requests get the processor first, then ingestion, and then queries and bulk work. With ingestion at 5, the request
 * thread waited about 40% longer for a core at 10,000 spends a second.
 */
export const NICENESS = { ingestion: 10, analytics: 15 } as const;

/** On Linux it applies to the calling thread and to those that it starts. It never raises a priority, which only root may. */
export function lowerPriority(niceness: number): void {
  setPriority(Math.max(getPriority(), niceness));
}
