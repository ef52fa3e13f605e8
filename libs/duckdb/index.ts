export * from './duckdb.js';
export { EngineDied, type Session, isOutOfMemory } from './engine.js';
export type { Parameters } from './protocol.js';
