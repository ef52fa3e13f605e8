import type { Migration } from './steps.js';

export const HISTORY_IMPORT_TABLES: readonly Migration[] = [];
