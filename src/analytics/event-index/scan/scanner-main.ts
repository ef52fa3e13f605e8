import { getPriority, setPriority } from 'node:os';

/** As DuckDB's queries: the feed and spend get the processor first. */
const NICENESS = 10;

setPriority(Math.max(getPriority(), NICENESS));

export * from './tasks.js';
