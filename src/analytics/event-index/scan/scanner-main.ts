import { getPriority, setPriority } from 'node:os';

/** The same low priority as DuckDB's queries, so that the feed and spend get the processor first. */
const NICENESS = 10;

setPriority(Math.max(getPriority(), NICENESS));

export * from './tasks.js';
