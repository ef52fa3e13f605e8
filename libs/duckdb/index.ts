export { DuckDb, DuckDbModule, type Workload, analyticsThreads } from './duckdb.js';
export { EngineExitError, type Session, isOutOfMemory } from './engine.js';
export type { Parameters } from './protocol.js';
