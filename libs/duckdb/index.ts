export * from './duckdb.js';
export { EngineDied, type Session } from './engine.js';
export type { Parameters } from './protocol.js';
