import type { TableDefinition } from '#aws';
import type { SqlSchema } from '#sql';

/** The tables and queues that a module owns, for `endcap migrate` to create. */
export interface ModuleStores {
  readonly entities?: SqlSchema['entities'];
  readonly dynamoTables?: (nowMs: number) => readonly TableDefinition[];
  readonly queues?: readonly string[];
}
