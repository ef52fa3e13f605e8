import { FIRST_TABLES } from './0001-first-tables.js';
import type { Migration } from './create-table.js';

/** A released migration never changes. A change to a table is a new file, added at the end. */
export const MIGRATIONS: readonly Migration[] = [...FIRST_TABLES];
